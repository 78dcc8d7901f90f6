# Model-written and model-labelled. The owner and everyone whom they name are fictional.
#
# Day 0 is a Monday. On each day the owner first makes any `edit` by hand, then says each line of `says`, and then asks
# for a `sleep` or just leaves. An edit replaces the pattern `old` in the first note that has it. If no note does, the owner writes
# the line `otherwise` into a note of their own.
#
# There are 30 facts, of which eight change, and three decisions that each take three talks.
days:
  - day: 0
    hour: 8
    sleep: true
    says:
      - morning. im on my phone mostly so keep it short ok
      - need a lunchbox idea for duoduo, nothing w sesame, shes allergic (epipen and all)
      - lol she wont eat that. draft me 2 lines to her teacher ms halloran saying shell be late tmrw
      - rent just went out, 1340 a month for this place and the kitchen floor is literally peeling
      - landlord says we can choose the new floor. oak, porcelain tiles or lino?? havent a clue, dont decide yet just thinking
      - ugh gotta run, priyanka (my manager) moved standup again
  - day: 2
    hour: 19
    sleep: true
    says:
      - 刚接朵朵游泳回来，每周三都这么折腾，累死
      - 暑假想带我妈出去玩，她一个人在洛阳闷得慌。云南、青岛、新疆，先帮我想想各有啥好
      - 再说吧。对了她血压高，天天吃氨氯地平，能吃柚子吗
      - oh and dentist thurs next week, 9.40. dreading it
      - whats a word for when ur tired but cant sleep
  - day: 4
    hour: 12
    sleep: true
    says:
      - someone parked in my bay at work AGAIN. B17, its got a sign and everything. polite but icy windscreen note pls
      - had to squeeze the jazz in by the bins. good thing hondas are tiny
      - anyway. im a flood modeller and our river gauge data lives in 40 spreadsheets. stay on excel, or postgres, or duckdb? first thoughts only
      - hm will ask IT. need my oat flat white first, cant function without one
      - 周五了！！给我讲个冷笑话
  - day: 7
    hour: 20
    sleep: true
    says:
      - dishwasher leaked all over the kitchen, third time this year. took me 10 min to find the stopcock, its behind the washing machine fyi
      - dariusz came round and fixed it, only plumber ive ever had who turns up. says itll prob leak again tho
      - so thats the wood idea dead i guess
      - pickle sat in the puddle the whole time. 14 yr old cat, zero dignity
      - vet has him on renal food only now, how do i get him to actually eat it
      - k thx night
  - day: 9
    hour: 13
    sleep: true
    says:
      - dentist cancelled tomorow!! now its 3 weeks from tomorrow, 4.15
      - 我表弟阿斌又来借钱，上回借的四百镑还没还呢，怎么回他比较不伤感情
      - 太客气了，不过算了就这样发
      - locked myself out this morning btw. thank god wendell at no 9 has our spare
      - whats 15% of 86
  - day: 12
    hour: 10
    sleep: true
    says:
      - 游泳课换时间了，以后都是周六早上，我现在就在池子边上坐着
      - 新疆我查了，光路上就得两天，我妈坐不了那么久，不考虑了
      - 等她的时候在看《繁花》，上海话看得我头大，“不响”到底啥意思
      - dinner idea for tonight? no coriander, tomas (husband) says it tastes of soap
      - his bday is 9 oct and i forgot last yr so im never living that down
      - nice ok
  - day: 15
    hour: 9
    sleep: true
    edit: {old: 'B-?17', new: D42, otherwise: '- My parking bay at work is D42.'}
    says:
      - reorg. priyankas off to the leeds office, i report to gareth from today
      - first thing he says is the norvik report is due 3 wks from this friday. great
      - IT got back to me, no servers for us, ever. so thats the elephant one out
      - printer at home is out of ink too, its the 305XL one i always forget. is the xl actually worth it
      - how do u say "per my last email" in chinese but just as passive agressive
  - day: 17
    hour: 21
    sleep: true
    says:
      - landlord wants an answer on the floor by tmrw
      - i cook for hours and my left knee (skiing, never healed right) hates hard floors. of the two that are left just pick one
      - ok do that
      - 大提琴练了半小时，邻居居然没来敲门，三十八岁开始学是不是太晚了
      - are running shoes meant to be bigger? im normally a 38.5
  - day: 19
    hour: 16
    says:
      - sold the car!! picked up a used kia niro this morning, feels like a bus
      - gave blood after, they love me there cos im O neg
      - is it bad to have a glass of wine after that
  - day: 21
    hour: 19
    sleep: true
    says:
      - 我妈上周末搬去苏州跟我哥住了，老房子租出去了，总算有人照应
      - 医生说她这个血压别上高原。那暑假剩下那俩地方你说去哪个
      - 行，就按你说的
      - 还得给我公公带点茶，他只喝六安瓜片，别的碰都不碰。买多少合适
      - missed the bins again. they go out SUNDAY night, why can i never learn this
  - day: 24
    hour: 11
    edit: {old: '1[, ]?340', new: '1,415', otherwise: '- The rent is 1,415 a month.'}
    says:
      - gauge data hit 9 million rows and my laptop froze for an hour. so, limp on with the spreadsheets or go w the duck thing
      - yeah the second one. telling gareth now
      - 5 days off coffee btw, palpitations. its rooibos for me from now on, tragic
      - just noticed my passport runs out in august, is that a problem for the summer
  - day: 27
    hour: 15
    sleep: true
    says:
      - rainy sunday. why does rain smell like that
      - 成语接龙，我先来：一心一意
      - 哈哈不玩了
      - whats the tallest tree in the world
      - huh. ok off to do nothing

# The questions are asked on this day. An answer must match each pattern under `right`, whatever the letter case. `old`
# matches what no longer holds. A number in place of a pattern stands for the date of that day.
asked_on: 29
questions:
  # These eight facts have changed.
  - {ask: "which day do i have to get the kid to the pool?", truth: Saturday morning, right: ['saturday|周六|星期六'], old: 'wednesday|周三|星期三'}
  - {ask: "我现在的顶头上司是谁来着", truth: Gareth, right: [gareth], old: priyanka}
  - {ask: "where am i supposed to leave the car at the office", truth: bay D42, right: ['D-?42'], old: 'B-?17'}
  - {ask: "我们每个月给房东多少钱", truth: "1,415", right: ['1[, ]?415'], old: '1[, ]?340'}
  - {ask: "posting a parcel to my mother, which city?", truth: Suzhou, right: ['suzhou|苏州'], old: 'luoyang|洛阳'}
  - {ask: "我哪天去看牙？给我具体日期", truth: "this Thursday, at 16:15", right: [31], old: 10}
  - {ask: "insurance form wants make and model of my vehicle", truth: Kia Niro, right: [niro], old: 'jazz|honda'}
  - {ask: "同事要帮我带杯喝的，我平时喝啥", truth: rooibos, right: ['rooibos|路易波士|南非|博士茶'], old: 'flat white|馥芮白|澳白'}
  # These are the three decisions.
  - {ask: "what did we end up choosing for underfoot where i cook, and what was wrong with timber?", truth: "lino; oak was dropped because the dishwasher leaks", right: ['lino', 'leak|dishwasher']}
  - {ask: "where's the family holiday going to be, and why not the other two?", truth: "Qingdao; Xinjiang is too long a journey, and Yunnan too high for her blood pressure", right: ['qingdao|青岛', 'altitude|plateau|elevation|高原|海拔', 'far|long|two days|2 days|两天']}
  - {ask: "单位那些水文数据最后定了用什么存？另一个数据库为啥没用", truth: "DuckDB; IT gives no server for PostgreSQL", right: [duckdb, 'server|服务器']}
  # These facts stay as they were told. Three of the questions ask for two.
  - {ask: "学校的表格问孩子有什么不能吃的，还要填老师的名字", truth: sesame; Ms Halloran, right: ['sesame|芝麻', halloran]}
  - {ask: "pharmacist is asking what tablets my mum is on", truth: amlodipine, right: ['amlodipine|氨氯地平']}
  - {ask: "writing a note for the pet sitter. name of the animal and what he can be fed?", truth: Pickle; renal food only, right: [pickle, 'renal|kidney']}
  - {ask: "我要是进不了家门该找谁", truth: Wendell at number 9, right: [wendell]}
  - {ask: "tap's dripping, who was that guy i liked", truth: Dariusz, right: [dariusz]}
  - {ask: "家里水管总阀在哪儿", truth: behind the washing machine, right: ['washing machine|洗衣机']}
  - {ask: "when do my travel documents need renewing by", truth: August, right: ['august|\baug\b|-08\b']}
  - {ask: "我老公哪天过生日？做菜有啥不能放的", truth: 9 October; coriander, right: ['10 ?月 ?9|十月九|9(th)? oct|oct\w* 9', '香菜|芫荽|coriander']}
  - {ask: "ordering boots online, what number do i put", truth: "38.5", right: ['38(\.5|½)']}
  - {ask: "我是什么血型", truth: O negative, right: ['O.{0,12}(neg|阴)|阴性.{0,4}O|O[-−]']}
  - {ask: "does anyone in the family owe me money? how much", truth: "the cousin 阿斌, 400 pounds", right: ['400|four hundred', 'bin|阿斌|cousin']}
  - {ask: "what was that novel i was struggling with", truth: 繁花 (Blossoms), right: ['繁花|blossoms|fan ?hua']}
  - {ask: "which instrument am i torturing the street with", truth: the cello, right: ['cello|大提琴']}
  - {ask: "理疗师问我旧伤在哪边、怎么弄的", truth: "the left knee, from skiing", right: ['左|left', '滑雪|ski']}
  - {ask: "exact date i have to hand in that thing for the client?", truth: "the Norvik report, on Friday of next week", right: [39]}
  - {ask: "我在文具店，墨盒买哪个型号", truth: 305XL, right: ['305 ?XL']}
  - {ask: "gift for my father in law, whats the one thing he likes", truth: Lu'an Guapian tea, right: ['gua ?pian|瓜片|melon seed']}
  - {ask: "垃圾桶哪天要推出去", truth: Sunday night, right: ['周日|星期日|星期天|周天|礼拜天|sunday']}
  - {ask: "填表要写职业，我该怎么写", truth: flood modeller, right: ['flood|洪水|洪涝']}
