from conceptagent.cli import main

main()
