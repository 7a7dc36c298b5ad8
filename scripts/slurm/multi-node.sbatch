#!/usr/bin/env bash
# Usage: sbatch [--nodes=N] multi-node.sbatch -s INPUT.tpr [-s INPUT.tpr...] [FLAG...]
# A rank for each GPU of several whole nodes. Give it a large input, or -replicate. See docs/slurm.md.
#SBATCH --job-name=lockstep-multi-node
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=60

survey=${LOCKSTEP_HOME:-$SLURM_SUBMIT_DIR}/scripts/slurm/survey
[[ -x $survey ]] || { echo "Submit from the Lockstep checkout, or set LOCKSTEP_HOME to it." >&2; exit 2; }
exec "$survey" "$@"
