#include "device/cuda/math/fr_loose.cuh"
#include "device/cuda/math/multiple.cuh"
#include "device/cuda/point_list.cuh"

#include <algorithm>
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

cuzk_fr residue(const Fr &any) {
    return same_bytes<cuzk_fr>(fully_reduced(any));
}

void assert_loose(const Fr &got, cuzk_fr want) {
    assert_same(reduce_once(got, fr_modulus()), want);
}

void loose_scalars_match_blst(void **) {
    auto any = values_below(Fr{} - Fr{{1}}), loose = values_below(twice_r());
    any.push_back(Fr{} - Fr{{1}});
    loose.push_back(fr_modulus());
    const cuzk_fr over_word = cuzk_fr_inverse(cuzk_fr_from_u64(u64{1} << 32));
    for (const Fr &b : loose) {
        const Multiplier by_b = multiplier_of(fully_reduced(b));
        for (const Fr &a : any) {
            assert_same(residue(wrapping_add(a, b)), cuzk_fr_add(residue(a), residue(b)));
            assert_same(residue(loose_sub(a, b)), cuzk_fr_sub(residue(a), residue(b)));
            assert_loose(mul(a, by_b), cuzk_fr_mul(residue(a), residue(b)));
            assert_loose(mul_by_word(b, a[0]), cuzk_fr_mul(residue(b), cuzk_fr_mul(cuzk_fr_from_u64(a[0]), over_word)));
        }
        for (const Fr &a : loose) {
            assert_loose(loose_add(a, b), cuzk_fr_add(residue(a), residue(b)));
            assert_loose(loose_sub(a, b), cuzk_fr_sub(residue(a), residue(b)));
            assert_same(mul(multiplier_of(fully_reduced(a)), by_b),
                        multiplier_of(mul(fully_reduced(a), fully_reduced(b))));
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
            blst_fp square;
            blst_fp_sqr(&square, &y);
            blst_fp_add(&want, &want, &square);
            assert_same(canonical(mul_plus_square(a + times_p<1>(), b, b)), want);
            blst_fp_sub(&want, &x, &y);
            assert_same(canonical(sub(a, b)), want);
            assert_same(canonical(sub_reduced(canonical(a), canonical(b))), want);
            blst_fp_sub(&want, &want, &y);
            assert_same(sub_both(a, canonical(b), canonical(b)), want);
            assert_same(sub_both(a, times_p<1>(), times_p<1>()), x);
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

cuzk_fr to_field(const Fr &integer) {
    cuzk_fr value;
    assert_true(cuzk_fr_from_bytes(&value, reinterpret_cast<const uint8_t *>(&integer)));
    return value;
}

// Around 0, the fourth root of 1, a half, and where the split's remainder changes sign, in every direction of the
// lattice.
std::vector<cuzk_fr> awkward_factors() {
    const cuzk_fr zeta = to_field({{0, 1, 0x0001a402, 0xac45a401}}), half = cuzk_fr_inverse(cuzk_fr_from_u64(2));
    const cuzk_fr half_zeta = cuzk_fr_mul(zeta, half), corner = cuzk_fr_mul(cuzk_fr_add(zeta, CUZK_FR_ONE), half_zeta);
    std::vector<cuzk_fr> factors;
    for (const Fr &integer : values_below(fr_modulus()))
        factors.push_back(to_field(integer));
    for (const cuzk_fr &centre : {CUZK_FR_ZERO, cuzk_fr_root_of_unity(2), half, half_zeta, corner}) {
        const u32 reach = cuzk_fr_is_zero(centre) ? 10 : 3;
        for (u32 i = 0; i < reach * reach; i++) {
            cuzk_fr offset = cuzk_fr_add(cuzk_fr_from_u64(i % reach), cuzk_fr_mul(cuzk_fr_from_u64(i / reach), zeta));
            for (u32 turn = 0; turn < turns; turn++, offset = cuzk_fr_mul(offset, zeta))
                factors.push_back(cuzk_fr_add(centre, offset));
        }
    }
    return factors;
}

// With the largest values that are still loose.
Jacobian<Fp> loosened(const blst_p1 &point) {
    const auto exact = same_bytes<Jacobian<Fp>>(point);
    if (all_zero(exact.z)) return {};
    return {exact.x + times_p<1>(), exact.y + times_p<1>(), exact.z + times_p<1>()};
}

void assert_point(const Jacobian<Fp> &got, const blst_p1 &want) {
    for (const Fp &value : {got.x, got.y, got.z})
        assert_same(below<2>(value), value);
    assert_same(to_affine(got), affine<Fp>(want));
}

void multiples_match_blst(void **) {
    blst_p1 point = *blst_p1_generator();
    for (const cuzk_fr &factor : awkward_factors()) {
        uint8_t bytes[32];
        blst_p1 want;
        cuzk_fr_to_bytes(bytes, factor);
        blst_p1_double(&point, &point);
        blst_p1_mult(&want, &point, bytes, 255);
        Jacobian<Fp> product = generator() % 2 ? loosened(point) : from_affine(affine<Fp>(point));
        multiply_point(product, same_bytes<Fr>(factor));
        assert_point(product, want);
        product = from_affine({});
        multiply_point(product, same_bytes<Fr>(factor));
        assert_point(product, {});
    }
}

// Split radix pays only because of this.
void the_fourth_root_has_few_digits(void **) {
    const Fr root = mul(same_bytes<Fr>(cuzk_fr_root_of_unity(2)), Fr{{1}});
    EisensteinDigits digits;
    find_digits(digits, root[7] < fr_modulus()[7] / 2 ? root : fr_modulus() - root);
    assert_int_equal(digits.count, 22);
    assert_int_equal(digits.stops, 4);
    assert_int_equal(digit_count - std::count(digits.residues, digits.residues + digit_count, 0), 5);
}

void sums_and_differences_match_blst(void **) {
    std::vector<blst_p1> points = {{}};
    for (blst_p1 point = *blst_p1_generator(); points.size() < 20;) {
        blst_p1_double(&point, &point);
        points.push_back(point);
        blst_p1_affine same;
        blst_p1_to_affine(&same, &point);
        blst_p1_from_affine(&points.emplace_back(), &same);
        blst_p1_cneg(&points.emplace_back(point), true);
    }
    for (const blst_p1 &a : points) {
        for (blst_p1 b : points) {
            Jacobian<Fp> sum = loosened(a), difference = loosened(b);
            add_and_subtract(sum, difference);
            for (const Jacobian<Fp> &got : {sum, difference}) {
                blst_p1 want;
                blst_p1_add_or_double(&want, &a, &b);
                assert_point(got, want);
                blst_p1_cneg(&b, true);
            }
        }
    }
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(scalar_field_matches_blst),
        cmocka_unit_test(loose_scalars_match_blst),
        cmocka_unit_test(base_fields_match_blst_on_loose_values),
        cmocka_unit_test(multiples_match_blst),
        cmocka_unit_test(additions_match_blst<Fp>),
        cmocka_unit_test(additions_match_blst<Fp2>),
        cmocka_unit_test(the_fourth_root_has_few_digits),
        cmocka_unit_test(sums_and_differences_match_blst),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
