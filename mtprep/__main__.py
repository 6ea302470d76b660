from mtprep.cli import main

main()
