"""Fine-tune a reader: accelerate launch train.py configs/NAME.yaml [key=value ...]"""

import sys

from kaqa.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
