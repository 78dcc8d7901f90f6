"""The browser on pages with what real ones have: clocks, banners, validation, steps and long texts."""

import pytest

from support.actions import waiting

SITE = "http://a.example/"


@pytest.fixture
def agent(agent, life):
    life.run("grants", "add", "browser", "host=a.example", "--for", "1h")
    return agent


def test_a_submit_shows_the_total_and_outlasts_a_countdown_and_a_banner(agent, life, web, pages):
    pages[SITE] = """<meta charset="utf-8"><p>座位保留 <b id="clock"></b></p><p>合计：￥120</p>
        <form method="post" action="/order"><label>姓名 <input name="name"></label><button>提交订单</button></form>
        <div style="position: fixed; inset: 0; background: #0008">本站使用 Cookie</div><script>
        const end = Date.now() + 900_000;
        setInterval(() => { clock.textContent = new Date(end - Date.now()).toISOString().slice(14, 19) }, 20);
        </script>"""
    pages[f"{SITE}order"] = "Thank you."
    agent.step(url=SITE)
    assert agent.asks(fill=agent.fields(姓名="艾达"), submit=agent.ref("提交订单"))
    assert 'page says "合计：￥120"' in waiting(life)[0]["shown"]
    agent.step()
    clock_then = agent.page.split("\n")[3:5]
    while agent.step().split("\n")[3:5] == clock_then:
        pass
    assert "Thank you." in agent.approve()
    assert [request.body for request in web.requests if request.body] == ["name=%E8%89%BE%E8%BE%BE"]


def test_the_model_is_told_why_a_form_does_not_go(agent, life, pages):
    pages[SITE] = """<form method="post"><label>Name <input required></label><label>Mail <input type="email"></label>
        <label>Day <input readonly></label><button>Send</button><button disabled>Pay</button></form>"""
    agent.step(url=SITE)
    assert "Use `click` for it" in agent.step(fill=agent.fields(Day="Monday"))
    assert "is disabled" in agent.step(submit=agent.ref("Pay"))
    assert waiting(life) == []

    filled = agent.step(fill=agent.fields(Mail="ada"))
    assert "as it is. Mail" in filled
    assert "as it is. Name" not in filled
    assert "as it is. Name" in agent.approved_step(fill=agent.fields(Mail="a@b.org"), submit=agent.ref("Send"))


def test_a_form_of_several_steps_keeps_what_was_typed(agent, pages):
    pages[SITE] = """<main id="app"><input aria-label="Name" oninput="typed = this.value"><a href="#/2">Next</a></main>
        <a href="/3" onclick="history.pushState(0, '', this.href); show(); return false">Last</a>
        <details><summary>Terms</summary>No refunds.</details>
        <a href="/home"><img alt="Logo" style="float: left" width="20" height="20"></a><script>
        let typed = "";
        const show = () => { app.textContent = `${typed} is at ${location.href}` };
        onhashchange = show;
        </script>"""
    pages[f"{SITE}home"] = "At home."
    agent.step(url=SITE)
    agent.step(fill=agent.fields(Name="Ada"))
    assert f"Ada is at {SITE}#/2" in agent.step(click=agent.ref("Next"))
    assert f"Ada is at {SITE}3" in agent.step(click=agent.ref("Last"))
    assert "No refunds." in agent.step(click=agent.ref("Terms"))
    assert "At home." in agent.step(click=agent.ref("Logo"))


def test_a_link_into_a_long_page_gives_the_part_that_it_points_to(agent, pages):
    sections = [f'<a name="s{number}"></a><h2>Section {number}.</h2><p>{"word " * 500}</p>' for number in range(20)]
    pages[SITE] = '<nav style="position: fixed; top: 0"><a href="#s12">Twelve</a></nav>' + "".join(sections)
    assert "Section 12." not in agent.step(url=SITE)
    assert "Section 12." in agent.step(click=agent.ref("Twelve"))
    assert "Section 0." in agent.step(part=1)
    assert "the last of 5 parts" in agent.step(url=f"{SITE}#s19")
