#!/usr/bin/env bash
# Usage: sbatch shared-gpu.sbatch -s INPUT.tpr [-s INPUT.tpr...] [FLAG...]
# Two ranks share one GPU under MPS, on a node that other jobs may use too. See docs/slurm.md.
#SBATCH --job-name=lockstep-shared-gpu
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=4
#SBATCH --gpus-per-node=1
#SBATCH --time=30

survey=${LOCKSTEP_HOME:-$SLURM_SUBMIT_DIR}/scripts/slurm/survey
[[ -x $survey ]] || { echo "Submit from the Lockstep checkout, or set LOCKSTEP_HOME to it." >&2; exit 2; }
exec "$survey" "$@"
