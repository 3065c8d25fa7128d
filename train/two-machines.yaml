# One process on each of two machines. Raise num_processes to the total number of GPUs. On machine N (0 or 1):
#   accelerate launch --config_file train/two-machines.yaml --machine_rank N --main_process_ip ADDRESS_OF_0 \
#     train.py configs/csqa.yaml
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 2
main_process_port: 29500
rdzv_backend: static
same_network: true
mixed_precision: "no"  # kaqa chooses the precision itself
