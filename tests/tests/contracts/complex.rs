//! Complex input whose results are known, and the shapes of the other modules' complex tests.

use std::f64::consts::PI;

use manymat::Transpose::{Conjugate, No, Yes};
use manymat::Triangle::{Lower, Upper};
use manymat::{
    Array, Context, ErrorKind, Extreme, QrMode, Real, Reduction, Scalar, Segments, Side, Tensor,
    TriangularOptions,
};
use manymat_tests::*;

use crate::eigh::both_methods;
use crate::svd::both_ways;

/// A side that a software adapter works on in blocks, of which it has several.
pub const BLOCKED: usize = 40;

/// Such an adapter compiles for seconds for each shape and type, so the quick tests keep to these:
/// for one lane a matrix, for several, and for blocks.
pub const SINGLE_SIDES: [usize; 3] = [3, 9, BLOCKED];
pub const SINGLE_SHAPES: [(usize, usize); 4] = [(3, 3), (4, 2), (9, 9), (BLOCKED, BLOCKED)];
pub const DOUBLE_SHAPES: [(usize, usize); 3] = [(3, 3), (2, 5), (35, BLOCKED)];

/// Runs two tests, one a precision, on square, tall and wide shapes around the switches, on all cores.
pub fn for_many_shapes(tests: [fn(&Context, usize, usize); 2]) {
    let mut cases = Vec::new();
    for side in [130, 97, 65, 64, 49, 48, 33, 32, 24, 17, 16, 13, 12, 8, 7, 6, 5, 4, 2, 1] {
        let other = 1 + side * 37 % 41;
        let (m, n) = if side % 2 == 0 { (side, other) } else { (other, side) };
        cases.extend([(0, side, side), (1, side, side), (side / 2 % 2, m, n)]);
    }
    on_all_cores(cases, |(precision, m, n)| {
        backends().iter().for_each(|context| tests[precision](context, m, n));
    });
}

/// Entries with one part that is not finite. The second is for a place off the diagonal.
pub fn non_finite_entries<T: Scalar<Wide = C128>>() -> [T; 3] {
    [(f64::NAN, 0.5), (0.5, f64::NAN), (f64::NEG_INFINITY, 0.0)]
        .map(|(re, im)| T::narrow(C128::new(re, im)))
}

fn numbers(pairs: &[(f64, f64)]) -> Vec<C128> {
    pairs.iter().map(|&(re, im)| C128::new(re, im)).collect()
}

#[track_caller]
fn assert_holds(context: &Context, tensor: &Tensor<C128>, expected: &[(f64, f64)]) {
    assert_close(read(tensor).data(), &numbers(expected), 1e-9, &format!("{context:?}"));
}

#[rustfmt::skip]
const ENTRIES: [(f64, f64); 10] = [
    (1., 2.), (2., -1.), (0., 3.),
    (2., -2.), (4., 1.), (1., 1.),
    (-1., 1.), (3., 0.), (2., -3.),
    (0., 1.),
];

fn example(m: usize, n: usize) -> Array<C128> {
    array(&[m, n], numbers(&ENTRIES[..m * n]))
}

/// The last reflector has one entry, which it makes real.
#[test]
#[rustfmt::skip]
fn the_packed_form_is_that_of_zgeqrf() {
    for context in backends() {
        let qr = context.qr(&example(3, 3)).unwrap();
        assert_holds(&context, qr.packed(), &[
            (-3.872983346, 0.), (-0.774596669, -0.516397779), (-0.25819889, -2.065591118),
            (0.207091962, -0.495422158), (-5.489383693, 0.), (-1.226610073, 0.267182392),
            (-0.103545981, 0.247711079), (0.302153182, -0.162231298), (-4.253317289, 0.),
        ]);
        assert_holds(&context, qr.tau(), &[
            (1.25819889, 0.516397779), (1.667650649, 0.450824162), (1.802609421, -0.596504918),
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn the_packed_forms_are_those_of_zhetrd() {
    for context in backends() {
        let [lower, upper] = [Lower, Upper].map(|t| context.tridiagonal(&example(3, 3), t).unwrap());
        assert_holds(&context, lower.packed(), &[
            (1., 0.), (0., 0.), (0., 0.),
            (-10_f64.sqrt(), 0.), (1.2, 0.), (0., 0.),
            (-0.233686313, 0.103176816), (2.6, 0.), (4.8, 0.),
        ]);
        assert_holds(&context, lower.tau(), &[
            (1.632455532, -0.632455532), (1.673726259, -0.738981007),
        ]);
        assert_holds(&context, upper.packed(), &[
            (2.909090909, 0.), (2.661323849, 0.), (0.15280201, 0.659588945),
            (0., 0.), (2.090909091, 0.), (-3.31662479, 0.),
            (0., 0.), (0., 0.), (2., 0.),
        ]);
        assert_holds(&context, upper.tau(), &[
            (1.94979154, -0.312883412), (1.301511345, 0.301511345),
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn the_packed_forms_are_those_of_zgebrd() {
    for context in backends() {
        let [square, flat] = [example(3, 3), example(2, 5)].map(|a| context.bidiagonal(&a).unwrap());
        assert_holds(&context, square.packed(), &[
            (-3.872983346, 0.), (2.28035085, 0.), (0.193288781, 0.643473319),
            (0.207091962, -0.495422158), (4.885089821, 0.), (1.758596361, 0.),
            (-0.103545981, 0.247711079), (-0.281448665, -0.58068899), (4.779459831, 0.),
        ]);
        assert_holds(&context, square.tau_q(), &[
            (1.25819889, 0.516397779), (1.347960352, 0.29384771), (1.976910137, -0.213650612),
        ]);
        assert_holds(&context, square.tau_p(), &[
            (1.33968311, -0.226455407), (1.790016007, 0.613086217), (0., 0.),
        ]);
        assert_holds(&context, flat.packed(), &[
            (-6.633249581, 0.), (0.213059982, -0.186829993), (0.096360002, 0.367769973),
            (0.180939981, -0.309419984), (0.522479965, -0.005890012),
            (1.965613483, 0.), (-4.810027405, 0.), (-0.39930591, -0.117769532),
            (-0.36247795, 0.121948536), (0.250114334, -0.003807023),
        ]);
        assert_holds(&context, flat.tau_q(), &[(1.843661488, -0.536875492), (0., 0.)]);
        assert_holds(&context, flat.tau_p(), &[(1.150755672, -0.301511345), (1.441290643, 0.0908937)]);
    }
}

/// The first pivot has the least modulus in its column, and ties with the entry below it.
#[test]
#[rustfmt::skip]
fn the_packed_form_is_that_of_zgetrf() {
    let a = array::<C128>(&[3, 3], numbers(&[
        (5., 0.), (0., 1.), (2., 0.),
        (3., 3.), (2., 0.), (1., -1.),
        (0., -6.), (1., 1.), (4., 0.),
    ]));
    for context in backends() {
        let lu = context.lu(&a).unwrap();
        assert_eq!(read(lu.pivots()).data(), [1, 2, 2], "{context:?}");
        assert_holds(&context, lu.packed(), &[
            (3., 3.), (2., 0.), (1., -1.),
            (-1., -1.), (3., 3.), (6., 0.),
            (5. / 6., -5. / 6.), (1. / 6., 13. / 18.), (1., -8. / 3.),
        ]);
        let (det, size) = (lu.determinant().unwrap(), 48_f64.hypot(18.0));
        assert_holds(&context, &det.value, &[(48., 18.)]);
        assert_holds(&context, &det.sign, &[(48. / size, 18. / size)]);
        assert_close(read(&det.log_abs).data(), &[size.ln()], 1e-14, "the logarithm");
    }
}

/// Phases on the second difference matrix change neither its eigenvalues nor its singular values.
#[test]
fn known_spectra_are_found() {
    for (context, n) in backends().iter().flat_map(|c| SINGLE_SIDES.map(|n| (c, n))) {
        let entry = |at: usize| {
            let (i, j) = (at / n, at % n);
            C128::cis((i * i) as f64 - (j * j) as f64) * [2.0, -1.0, 0.0][i.abs_diff(j).min(2)]
        };
        let (a, what) = (array::<C64>(&[n, n], (0..n * n).map(entry)), format!("{context:?}"));
        let mut exact: Vec<f64> =
            (1..=n).map(|k| 2.0 - 2.0 * (k as f64 * PI / (n + 1) as f64).cos()).collect();
        let tolerance = 32.0 * n as f64 * f64::from(f32::EPSILON);
        for options in both_methods() {
            let values = wide(&read(&checked_eigh(context, &a, &options).values));
            assert_close(&values, &exact, tolerance, &what);
        }
        exact.reverse();
        assert_close(&both_ways(context, &a), &exact, tolerance, &what);
    }
}

/// At these scales |z|² is out of range.
#[test]
fn moduli_neither_overflow_nor_underflow() {
    fn test<T: Scalar<Wide = C128>>(context: &Context, scale: f64) {
        let what = format!("{context:?}: {} at {scale:e}", T::DTYPE);
        let rows = [(4., 0.), (0., -2.), (0., 0.), (0., 2.), (5., 0.), (1., -1.)];
        let a = numbers(&[&rows[..], &[(0., 0.), (1., 1.), (5., 0.)]].concat());
        let x = numbers(&[(1., 0.), (0., 1.), (0., -1.), (0.5, 0.5), (1., 1.), (-1., 0.)]);
        let (a, exact) = (array::<T>(&[3, 3], a.iter().map(|z| z * scale)), array(&[3, 2], x));
        let b = read(&context.matmul(&a, No, &exact, No).unwrap().matrices);
        let turned = |a: &Array<T>| array::<T>(a.shape(), wide(a).iter().map(|z| z * C128::I));
        for x in [
            context.solve(&turned(&a), &turned(&b)),
            context.solve_spd(&a, Lower, &b),
            context.least_squares(&turned(&a), &turned(&b)).map(Into::into),
            context.lu(&a).unwrap().solve(Conjugate, &b),
        ] {
            let x = x.unwrap();
            assert_eq!(read(&x.status).data(), [0], "{what}");
            assert_close(&wide(&read(&x.matrices)), &wide(&exact), 30.0 * T::Real::EPSILON, &what);
        }
        // The determinant is 72·scale³, times i³.
        let (det, log) =
            (context.determinant(&turned(&a)).unwrap(), 72_f64.ln() + 3.0 * scale.ln());
        assert_eq!(read(&det.status).data(), [if scale > 1.0 { -2 } else { 0 }], "{what}");
        assert_close(&wide(&read(&det.sign)), &[-C128::I], 30.0 * T::Real::EPSILON, &what);
        assert_close(&wide(&read(&det.log_abs)), &[log], 4.0 * log.abs() * T::Real::EPSILON, &what);
        checked_qr(context, &a, QrMode::Reduced);
        checked_eigh(context, &a, &both_methods()[1]);
        checked_svd(context, &a);
    }
    for context in backends() {
        [123, -100].into_iter().for_each(|power| test::<C64>(&context, 2_f64.powi(power)));
        [1019, -960].into_iter().for_each(|power| test::<C128>(&context, 2_f64.powi(power)));
    }
}

/// The second column is i times the first, and so is the Hermitian matrix's.
#[test]
fn a_dependent_column_is_named() {
    let entries = [(4., 0.), (0., 4.), (0., 0.), (0., -4.), (4., 0.), (0., 0.), (0., 0.), (0., 0.)];
    let a = array::<C64>(&[3, 3], numbers(&[&entries[..], &[(1., 0.)]].concat()));
    let b = random::<C64>(&[3, 2], 1);
    for context in backends() {
        for x in [context.solve(&a, &b), context.solve_spd(&a, Lower, &b), context.inverse(&a)] {
            let x = x.unwrap();
            assert_eq!(read(&x.status).data(), [2], "{context:?}");
            let corrupted = |z: &C64| z.re.is_nan() && z.im.is_nan();
            assert!(read(&x.matrices).data().iter().all(corrupted), "{context:?}");
        }
        let det = context.determinant(&a).unwrap();
        assert_eq!([det.value, det.sign].map(|x| read(&x).data()[0]), [C64::ZERO; 2]);
        assert_eq!(read(&det.log_abs).data(), [f32::NEG_INFINITY], "{context:?}");
    }
}

/// Each part is in range, and the modulus is not.
#[test]
fn a_result_too_large_for_its_type_is_flagged() {
    let entry = |at| if at < 9 { C128::new(3e38, 3e38) } else { C128::ONE };
    let a = array::<C64>(&[2, 3, 3], (0..18).map(entry));
    for context in backends() {
        for status in [
            context.qr(&a).unwrap().status(),
            context.tridiagonal(&a, Upper).unwrap().status(),
            context.bidiagonal(&a).unwrap().status(),
            &context.eigh(&a, &both_methods()[1]).unwrap().status,
            &context.svd(&a).unwrap().status,
        ] {
            assert_eq!(read(status).data(), [-2, 0], "{context:?}");
        }
    }
}

#[test]
fn the_adjoint_of_a_real_matrix_is_its_transpose() {
    let (a, b) = (random::<f32>(&[5, 3, 3], 2), random::<f32>(&[5, 3, 2], 3));
    for context in backends() {
        let (qr, lu) = (context.qr(&a).unwrap(), context.lu(&a).unwrap());
        let [plain, adjoint] = [Yes, Conjugate].map(|transpose| {
            [
                qr.apply(Side::Left, transpose, &a),
                qr.apply(Side::Right, transpose, &a),
                qr.solve(transpose, &b).map(Into::into),
                lu.solve(transpose, &b),
                context.solve_triangular(&a, &b, &TriangularOptions::new().transpose(transpose)),
                context.matmul(&a, transpose, &b, No),
            ]
            .map(|result| read(&result.unwrap().matrices))
        });
        assert_eq!(plain, adjoint, "{context:?}");
    }
}

#[test]
fn empty_shapes_succeed() {
    for context in backends() {
        for shape in [[0, 3, 3], [2, 0, 0], [2, 3, 0]] {
            let a = array::<C64>(&shape, []);
            checked_qr(&context, &a, QrMode::Complete);
            checked_bidiagonal(&context, &a);
            checked_svd(&context, &a);
        }
        let a = array::<C64>(&[2, 0, 0], []);
        checked_eigh(&context, &a, &both_methods()[0]);
        let det = context.determinant(&a).unwrap();
        assert_eq!([det.value, det.sign].map(|x| read(&x).into_data()), [[C64::ONE; 2]; 2]);
        assert_eq!(read(&det.log_abs).data(), [0.0; 2], "{context:?}");
    }
}

#[test]
fn reductions_are_refused() {
    let values = random::<C64>(&[4], 4);
    for context in backends() {
        for error in [
            context.reduce(&values, Segments::fixed(2), Reduction::Sum).unwrap_err(),
            context.arg_reduce(&values, Segments::fixed(2), Extreme::Max).unwrap_err(),
        ] {
            let is_clear = error.to_string().contains("real numbers, not c64");
            assert!(error.kind() == ErrorKind::Input && is_clear, "{error}");
        }
    }
}
