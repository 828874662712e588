"""`python -m kubectl_probedoctor`, and the entry of the frozen binary."""

from kubectl_probedoctor.cli.main import main

if __name__ == "__main__":
    main()
