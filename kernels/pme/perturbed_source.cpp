#include "kernels/pme/perturbed_source.hpp"

#include <utility>

#include "kernels/device/launch.hpp"

namespace lockstep {

PerturbedSource::PerturbedSource(const Stream& stream, std::unique_ptr<MeshSource> plain,
                                 std::unique_ptr<MeshSource> mixed, std::unique_ptr<MeshSource> changes)
    : stream_(stream), plain_(std::move(plain)), mixed_(std::move(mixed)), changes_(std::move(changes)) {}

void PerturbedSource::setAtoms(MeshAtoms atoms) {
    lists_.all = atoms;
    plain_->setAtoms(atoms);
}

void PerturbedSource::setPerturbedCharges(const std::vector<PerturbedCharge>& charges) {
    const std::size_t count = charges.size();
    count_ = static_cast<int>(count);
    charges_.reserve(stream_, count);
    positions_.reserve(stream_, 2 * count);
    forces_.reserve(stream_, 2 * count);
    stream_.copy(charges_.data(), charges.data(), count);
    stream_.synchronize();

    lists_.charges = charges_.data();
    lists_.mixed = {positions_.span().first(count), forces_.span().first(count)};
    lists_.changes = {positions_.span().subspan(count, count), forces_.span().subspan(count, count)};
    mixed_->setAtoms(lists_.mixed);
    changes_->setAtoms(lists_.changes);
}

void PerturbedSource::regroup() {
    plain_->regroup();
    if (count_ > 0) {
        launch(stream_, count_, ListPerturbedCharge{lists_});
        mixed_->regroup();
        changes_->regroup();
    }
}

void PerturbedSource::spread() {
    plain_->spread();
    if (count_ > 0) {
        launch(stream_, count_, ListPerturbedCharge{lists_});
        mixed_->spread();
        changes_->spread();
    }
}

void PerturbedSource::gather(const Triangle<float>& reciprocal) {
    plain_->gather(reciprocal);
    if (count_ > 0) {
        mixed_->gather(reciprocal);
        changes_->gather(reciprocal);
        launch(stream_, count_, ReturnPerturbedForce{lists_});
    }
}

}  // namespace lockstep
