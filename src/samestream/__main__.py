from samestream.cli.app import main

main()
