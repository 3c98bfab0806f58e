from oidocli.cli import main

main()
