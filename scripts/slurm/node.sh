# shellcheck shell=bash
# What the wrappers know of a rank and its node. Source it; it sets $local_rank and $local_ranks.

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
refuse() { say "$@"; exit 2; }

# Slurm writes the tasks of each node as in "8(x3),4".
slurm_tasks_here() {
    local run node=0
    for run in ${SLURM_STEP_TASKS_PER_NODE//,/ }; do
        [[ $run =~ ^([0-9]+)(\(x([0-9]+)\))?$ ]] || break
        node=$((node + ${BASH_REMATCH[3]:-1}))
        if ((${SLURM_NODEID:-0} < node)); then
            echo "${BASH_REMATCH[1]}"
            return
        fi
    done
    refuse "SLURM_STEP_TASKS_PER_NODE is $SLURM_STEP_TASKS_PER_NODE, which has no node ${SLURM_NODEID:-0}"
}

# Slurm comes last: inside a job, mpirun's ranks all inherit a SLURM_LOCALID of 0.
if [[ -v OMPI_COMM_WORLD_LOCAL_RANK ]]; then
    rank_variable=OMPI_COMM_WORLD_LOCAL_RANK local_ranks=$OMPI_COMM_WORLD_LOCAL_SIZE
elif [[ -v MPI_LOCALRANKID ]]; then
    rank_variable=MPI_LOCALRANKID local_ranks=$MPI_LOCALNRANKS
elif [[ -v SLURM_STEP_TASKS_PER_NODE && -v SLURM_LOCALID ]]; then
    rank_variable=SLURM_LOCALID local_ranks=$(slurm_tasks_here)
else
    rank_variable='' local_ranks=1
fi
local_rank=0
[[ -z $rank_variable ]] || local_rank=${!rank_variable}
((local_rank < local_ranks)) || refuse "$rank_variable is $local_rank, but the node has $local_ranks ranks"

# The process that started this node's ranks: the nearest ancestor that is no rank. Without one, this process.
launcher_pid() {
    local pid=$$
    while [[ -n $rank_variable ]] && grep -qsz "^$rank_variable=" "/proc/$pid/environ"; do
        pid=$(sed -n 's/^PPid:\s*//p' "/proc/$pid/status")
    done
    echo "$pid"
}

# Prints "UUID PCI-ADDRESS" for each GPU that CUDA shows, in its order. A MIG instance has no address.
visible_gpus() {
    local listing name served
    IFS=, read -ra served <<<"${LOCKSTEP_MPS_GPUS-}"
    listing=$(nvidia-smi --query-gpu=index,uuid,pci.bus_id --format=csv,noheader 2>/dev/null) || return 0
    local names=${CUDA_VISIBLE_DEVICES-$(cut -d, -f1 <<<"$listing")}
    for name in ${names//,/ }; do
        # Under with-mps, a number counts the daemon's GPUs.
        [[ ! $name =~ ^[0-9]+$ || ${#served[@]} == 0 ]] || name=${served[10#$name]:-none}
        if [[ $name == MIG-* ]]; then
            echo "$name"
            continue
        fi
        # Like CUDA, stop at the first name that fits none. sysfs has four digits of the address's domain.
        awk -F ', ' -v name="$name" '$1 == name || index($2, name) == 1 {
            print $2, tolower(substr($3, length($3) - 11)); found = 1; exit
        } END { exit !found }' <<<"$listing" || break
    done
}

# CUDA would put the fastest GPU first, where Slurm and nvidia-smi count by address.
export CUDA_DEVICE_ORDER=${CUDA_DEVICE_ORDER:-PCI_BUS_ID}
