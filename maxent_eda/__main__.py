from maxent_eda.cli.main import main

main()
