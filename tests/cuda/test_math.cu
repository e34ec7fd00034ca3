#include "device/cuda/math/fr.cuh"
#include "device/cuda/math/multiple.cuh"
#include "device/cuda/point_list.cuh"

#include <cstring>
#include <random>
#include <vector>

extern "C" {
#include "support/check.h"
}

using namespace cuzk;

namespace {

std::mt19937 generator(1);

template <class To, class From> To same_bytes(const From &from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

template <class A, class B> void assert_same(const A &got, const B &want) {
    static_assert(sizeof(A) == sizeof(B));
    assert_memory_equal(&got, &want, sizeof got);
}

// The extremes below `bound`, and random values.
template <int N> std::vector<Words<N>> values_below(const Words<N> &bound) {
    std::vector<Words<N>> values = {{}, {{1}}, {{0, 1}}, {{~0u, ~0u}}, bound - Words<N>{{1}}, bound - Words<N>{{2}}};
    while (values.size() < 60) {
        Words<N> &value = values.emplace_back();
        for (u32 &word : value.word)
            word = generator() % 4 ? generator() : -(generator() % 2);
        value[N - 1] %= bound[N - 1];
    }
    return values;
}

blst_fp to_blst(const Fp &loose) {
    return same_bytes<blst_fp>(canonical(loose));
}

void scalar_field_matches_blst(void **) {
    const auto values = values_below(fr_modulus());
    for (const Fr &a : values) {
        for (const Fr &b : values) {
            assert_same(mul(a, b), cuzk_fr_mul(same_bytes<cuzk_fr>(a), same_bytes<cuzk_fr>(b)));
            assert_same(add(a, b), cuzk_fr_add(same_bytes<cuzk_fr>(a), same_bytes<cuzk_fr>(b)));
            assert_same(sub(a, b), cuzk_fr_sub(same_bytes<cuzk_fr>(a), same_bytes<cuzk_fr>(b)));
        }
    }
}

void base_fields_match_blst_on_loose_values(void **) {
    auto values = values_below(times_p<2>());
    values.push_back(times_p<1>());
    for (const Fp &a : values) {
        const blst_fp x = to_blst(a);
        blst_fp want;
        blst_fp_sqr(&want, &x);
        assert_same(canonical(sqr(a)), want);
        blst_fp_inverse(&want, &x);
        if (!is_zero(a)) assert_same(canonical(inverse(a)), want);
        for (const Fp &b : values) {
            const blst_fp y = to_blst(b);
            blst_fp_mul(&want, &x, &y);
            assert_same(canonical(mul(a, b)), want);
            blst_fp_sub(&want, &x, &y);
            assert_same(canonical(sub(a, b)), want);
            const blst_fp2 u = {{x, y}}, v = {{y, y}};
            blst_fp2 want2;
            blst_fp2_mul(&want2, &u, &v);
            assert_same(canonical(mul(Fp2{a, b}, Fp2{b, b})), want2);
            blst_fp2_sqr(&want2, &u);
            assert_same(canonical(sqr(Fp2{a, b})), want2);
        }
    }
}

template <class F> Affine<F> affine(const HostPoint<F> &point) {
    Affine<F> out;
    Host<F>::to_affine(&out, point);
    return out;
}

template <class F> void additions_match_blst(void **) {
    HostPoint<F> term = Host<F>::generator(), want = term;
    Xyzz<F> run = to_xyzz(affine<F>(term)), whole = run;
    for (int i = 0; i < 300; i++) {
        Host<F>::add(term, term);
        Host<F>::add(want, term);
        add_in_run(run, affine<F>(term));
        add_point_rarely(whole, to_xyzz(affine<F>(term)));
    }
    end_run(run);
    assert_same(to_affine(run), affine<F>(want));
    assert_same(affine<F>(same_bytes<HostPoint<F>>(to_jacobian(whole))), affine<F>(want));

    Affine<F> sum = to_affine(run);
    Xyzz<F> spoiled = run;
    add_in_run(spoiled, sum);
    add_in_run(spoiled, affine<F>(term));
    assert_true(is_zero(spoiled.zz));

    add_point_rarely(whole, to_xyzz(sum));
    Host<F>::add(want, want);
    assert_same(to_affine(whole), affine<F>(want));
    sum.y = negate_if(true, sum.y);
    add_point_rarely(run, to_xyzz(sum));
    assert_true(run.is_identity());
    add_point_rarely(run, whole);
    add_point_rarely(run, Xyzz<F>{});
    assert_same(to_affine(run), affine<F>(want));
}

void multiples_match_blst(void **) {
    auto scalars = values_below(fr_modulus());
    const Fr lambda = {{0xffffffff, 0, 0x0001a402, 0xac45a401}},
             half = {{0x80000000, 0x7fffffff, 0x7fff2dff, 0xa9ded201, 0x04d0ec02, 0x199cec04, 0x94cebea4, 0x39f6d3a9}};
    for (u32 small = 0; small < 40; small++)
        for (const Fr &near : {Fr{{40}}, lambda, lambda + lambda, half, half + Fr{{20}}, fr_modulus() - Fr{{1}}})
            scalars.push_back(near - Fr{{small}});
    const Fp beta = endomorphism_factor();
    blst_p1 point = *blst_p1_generator();
    for (const Fr &scalar : scalars) {
        blst_p1 want;
        blst_p1_add_or_double(&point, &point, &point);
        blst_p1_mult(&want, &point, reinterpret_cast<const uint8_t *>(&scalar), 255);
        assert_same(to_affine(multiple_of(affine<Fp>(point), scalar, beta)), affine<Fp>(want));
        assert_true(multiple_of(Affine<Fp>{}, scalar, beta).is_identity());
    }
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(scalar_field_matches_blst), cmocka_unit_test(base_fields_match_blst_on_loose_values),
        cmocka_unit_test(multiples_match_blst),      cmocka_unit_test(additions_match_blst<Fp>),
        cmocka_unit_test(additions_match_blst<Fp2>),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
