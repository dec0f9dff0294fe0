from stepsight.cli import main

main()
