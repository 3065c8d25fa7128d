# name: the arguments of train.py. The first run is the control.
csqa-mini-no-knowledge: configs/csqa-mini-no-knowledge.yaml
csqa-mini: configs/csqa-mini.yaml
