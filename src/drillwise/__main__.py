from drillwise.cli import main

main()
