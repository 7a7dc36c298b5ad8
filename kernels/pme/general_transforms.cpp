#include "kernels/pme/general_transforms.hpp"

#include <utility>

#include "kernels/core/units.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

class GeneralTransforms final : public MeshTransforms {
public:
    GeneralTransforms(const MeshSlabs& slabs, int member, const Stream& stream)
        : stream_(stream),
          size_(slabs.size),
          points_(slabs.slabOf(member).count()),
          modes_(slabs.columnsOf(member).count()),
          first_(stream, points_),
          second_(stream, std::max(points_, modes_)) {
        for (int axis = 0; axis < 3; ++axis) {
            std::vector<Complex> roots(size_[axis]);
            for (int power = 0; power < size_[axis]; ++power) {
                const double angle = -2 * kPi * power / size_[axis];
                roots[power] = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
            }
            roots_[axis] = {stream, roots};
        }
    }

    void transformPlanes(const SlabCharges& charges, const SlabModes& modes) const override {
        Arrays arrays{first_.data(), second_.data()};
        launch(stream_, points_, MoveSlab{MoveSlab::What::ChargesIn, arrays.data, size_.z, modes, charges});
        transform(arrays, points_, 2, 1, Direction::Forward);
        transform(arrays, points_, 1, size_.z, Direction::Forward);
        launch(stream_, points_, MoveSlab{MoveSlab::What::ModesOut, arrays.data, size_.z, modes});
    }

    void transformColumns(Complex* columns, Direction direction) const override {
        Arrays arrays{columns, second_.data()};
        transform(arrays, modes_, 0, modes_ / size_.x, direction);
        if (arrays.data != columns) {
            stream_.copy(columns, arrays.data, modes_);
        }
    }

    void restorePlanes(const SlabModes& modes, float* values) const override {
        Arrays arrays{first_.data(), second_.data()};
        launch(stream_, points_, MoveSlab{MoveSlab::What::ModesIn, arrays.data, size_.z, modes});
        transform(arrays, points_, 1, size_.z, Direction::Backward);
        transform(arrays, points_, 2, 1, Direction::Backward);
        launch(stream_, points_,
               MoveSlab{MoveSlab::What::ValuesOut, arrays.data, size_.z, modes, {}, values});
    }

private:
    /// Each pass swaps the two.
    struct Arrays {
        Complex* data;
        Complex* spare;
    };

    void transform(Arrays& arrays, int count, int axis, int stride, Direction direction) const {
        const int length = size_[axis];
        for (int done = 1, radix = 2; done < length; done *= radix) {
            while (length / done % radix != 0) {
                ++radix;
            }
            launch(stream_, count,
                   TransformPass{arrays.data, arrays.spare, roots_[axis].data(), length, stride, done, radix,
                                 direction});
            std::swap(arrays.data, arrays.spare);
        }
    }

    const Stream& stream_;
    Int3 size_;
    int points_, modes_;
    Buffer<Complex> first_, second_;
    std::array<Buffer<Complex>, 3> roots_;
};

}  // namespace

std::unique_ptr<MeshTransforms> planGeneralTransforms(const MeshSlabs& slabs, int member,
                                                      const Stream& stream) {
    return std::make_unique<GeneralTransforms>(slabs, member, stream);
}

}  // namespace lockstep
