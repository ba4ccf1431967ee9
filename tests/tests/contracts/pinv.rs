//! The pseudoinverse.

use manymat::cross_check::CrossCheck;
use manymat::field::Field;
use manymat::gpu::Layout;
use manymat::matrix::Matrix;
use manymat::{Array, Context, LeastSquaresOptions, Real, Scalar};
use manymat_tests::*;

use crate::plans::submit;
use crate::solvers::with_backends;

const DEFAULT: LeastSquaresOptions = LeastSquaresOptions::new();

fn pinv<T: Scalar>(
    context: &Context,
    a: &Array<T>,
    options: LeastSquaresOptions,
) -> (Array<T>, [Vec<i32>; 2]) {
    let found = context.pinv(a, &options).unwrap();
    (read(&found.matrices), [found.rank, found.status].map(|x| read(&x).into_data()))
}

#[test]
fn known_pseudoinverses_are_found() {
    // Of rank 1, zero, of full rank, and not finite.
    let members = [[1., 2., 2., 4., 3., 6.], [0.; 6], [2., 0., 0., 0., 0., 4.], [f64::NAN; 6]];
    let a = array::<f32>(&[4, 3, 2], members.concat());
    let exact = [[1., 2., 3., 2., 4., 6.].map(|x| x / 70.), [0.; 6], [0.5, 0., 0., 0., 0., 0.25]];
    for context in own_backends() {
        let (x, reports) = pinv(&context, &a, DEFAULT);
        assert_eq!((x.shape(), reports), (&[4, 2, 3][..], [vec![1, 0, 2, 0], vec![0, 0, 0, -1]]));
        assert_close(&wide(&x)[..18], &exact.concat(), 1e-7, &format!("{context:?}"));
        assert!(x.data()[18..].iter().all(|x| x.is_nan()));

        let (x, [rank, _]) = pinv(&context, &a, DEFAULT.rcond(0.6));
        assert_close(&wide(&x)[12..18], &[0., 0., 0., 0., 0., 0.25], 1e-7, &format!("{context:?}"));
        assert_eq!(rank, [1, 0, 1, 0]);

        // Centring loses a rank, though rounding leaves a singular value.
        let centring = array::<f32>(&[3, 3], (0..9).map(|at| f64::from(at % 4 == 0) - 1. / 3.));
        assert_close(
            &wide(&pinv(&context, &centring, DEFAULT).0),
            &wide(&centring),
            3e-7,
            &format!("{context:?}"),
        );
    }
}

/// A is the product of random matrices of this rank.
fn penroses_conditions_hold<T: Scalar>(context: &Context, [m, n, rank]: [usize; 3]) {
    let factor = |rows, cols| Matrix::member(&random::<T>(&[rows, cols], 1), 0, rows, cols);
    let a = array::<T>(&[m, n], factor(m, rank).times(&factor(rank, n)).entries);
    let (x, reports) = pinv(context, &a, DEFAULT);
    let what = format!("{context:?}: {} {m}×{n} of rank {rank}", T::DTYPE);
    assert_eq!(reports, [[rank as i32], [0]], "{what}");
    let (a, x) = (Matrix::member(&a, 0, m, n), Matrix::member(&x, 0, n, m));
    let tolerance = 30.0 * T::Real::EPSILON * a.norm() * x.norm();
    for (first, second) in [(&a, &x), (&x, &a)] {
        let projector = first.times(second);
        assert_close(&projector.entries, &projector.adjoint().entries, tolerance, &what);
        let bound = tolerance * first.entries.iter().fold(0.0, |most, x| x.modulus().max(most));
        assert_close(&projector.times(first).entries, &first.entries, bound, &what);
    }
}

#[test]
fn penroses_conditions_hold_at_any_shape_and_rank() {
    for context in own_backends() {
        for shape in [[5, 3, 3], [5, 3, 2], [3, 5, 2], [3, 3, 1], [100, 70, 30]] {
            penroses_conditions_hold::<f32>(&context, shape);
        }
        for shape in [[3, 2, 1], [2, 3, 2], [2, 2, 2]] {
            penroses_conditions_hold::<C128>(&context, shape);
        }
    }
}

#[test]
fn hard_matrices_pass_the_cross_check() {
    for (context, [m, n]) in with_backends([[3, 3], [5, 3], [3, 5]]) {
        if has(&context, &call("pinv")) {
            let a = general::<f32>(600, m, n, 1).into();
            let report = CrossCheck::new().call(&call("pinv"), &[&a], &context, &Context::cpu());
            assert!(report.as_ref().unwrap().passed(), "{m}×{n}: {}", report.unwrap());
        }
    }
}

#[test]
fn a_plan_gives_the_host_layers_bits() {
    let (gpu, a) = (portable_gpu(), random::<f32>(&[7, 5, 3], 2));
    let plan = gpu.plan_pinv::<f32>(Layout::new(7, 5, 3), Layout::new(7, 3, 5), &DEFAULT).unwrap();
    let (input, x) = (gpu.upload(a.data()).unwrap(), gpu.buffer::<f32>(7 * 15).unwrap());
    let [rank, status] = [(); 2].map(|()| gpu.buffer::<i32>(7).unwrap());
    submit(&gpu, |encoder| plan.record(encoder, &[&input, &x, &rank, &status]));
    let (expected, reports) = pinv(&gpu.clone().into(), &a, DEFAULT);
    assert_eq!(bits(&gpu.read_blocking::<f32>(&x).unwrap()), bits(expected.data()));
    assert_eq!([rank, status].map(|x| gpu.read_blocking::<i32>(&x).unwrap()), reports);
}
