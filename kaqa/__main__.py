from kaqa.cli import main

main()
