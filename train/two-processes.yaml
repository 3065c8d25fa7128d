# Two processes on one machine, on two GPUs or on the CPU:
#   accelerate launch --config_file train/two-processes.yaml train.py configs/csqa-mini.yaml
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
mixed_precision: "no"  # kaqa chooses the precision itself
