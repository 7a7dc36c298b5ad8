#!/usr/bin/env bash
# Usage: sbatch hgx-node.sbatch -s INPUT.tpr [-s INPUT.tpr...] [FLAG...]
# A rank for each GPU of a whole node. --gpus-per-task would hide them from each other. See docs/slurm.md.
#SBATCH --job-name=lockstep-hgx-node
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=60

survey=${LOCKSTEP_HOME:-$SLURM_SUBMIT_DIR}/scripts/slurm/survey
[[ -x $survey ]] || { echo "Submit from the Lockstep checkout, or set LOCKSTEP_HOME to it." >&2; exit 2; }
exec "$survey" "$@"
