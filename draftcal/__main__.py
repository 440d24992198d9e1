from draftcal.cli import main

main()
