//! The polar decomposition and Kabsch.

use manymat::cross_check::CrossCheck;
use manymat::{AnyArray, Array, Context, Dtype, Segments};
use manymat_tests::*;

#[test]
fn a_proper_rotation_gives_up_the_least_singular_value() {
    let a = array::<f32>(
        &[3, 3, 3],
        [[2., 0., 0., 0., -3., 0., 0., 0., 1.], [0.; 9], [f64::INFINITY; 9]].concat(),
    );
    let diagonal = |[x, y, z]: [f64; 3]| [x, 0., 0., 0., y, 0., 0., 0., z];
    for context in own_backends() {
        for (found, u, p) in [
            (context.polar(&a), [1., -1., 1.], [2., 3., 1.]),
            (context.polar_proper(&a), [1., -1., -1.], [2., 3., -1.]),
        ] {
            let found = found.unwrap();
            let [found_u, found_p] = [found.u, found.p].map(|factor| wide(&read(&factor)));
            assert_eq!(read(&found.status).data(), [0, 0, -1], "{context:?}");
            assert_close(&found_u[..18], &[diagonal(u), diagonal([1.; 3])].concat(), 3e-7, "U");
            assert_close(&found_p[..18], &[diagonal(p), [0.; 9]].concat(), 1e-6, "P");
            assert!(found_u[18..].iter().chain(&found_p[18..]).all(|x| x.is_nan()));
        }
    }
}

#[test]
fn hard_matrices_pass_the_cross_check() {
    for context in own_backends() {
        for [m, n] in
            abridged([[3, 3], [2, 2], [5, 3], [3, 5], [1, 1], [4, 4], [10, 10], [40, 40]], 3)
        {
            let a = general::<f32>(300, m, n, 1);
            assert_agrees(&context, &call("polar"), &[&a]);
            if m == n {
                assert_agrees(&context, &call("polar proper=true"), &[&a]);
            }
        }
        assert_agrees(&context, &call("polar"), &[&general::<C128>(60, 2, 3, 1)]);
        assert_agrees(&context, &call("polar proper=true"), &[&general::<f64>(300, 3, 3, 1)]);
    }
}

#[test]
fn flat_and_mirrored_sets_get_a_proper_rotation() {
    let plane = [1., 0., 0., -1., 0., 0., 0., 2., 0., 0., -2., 0.];
    let line = [0., 0., 0., 1., 0., 0., 2., 0., 0., 5., 0., 0.];
    let solid = [3., 0., 0., -3., 2., 0., 0., -2., 0.1, 0., 0., -0.1];
    let mapped = |points: [f64; 12], map: fn(&[f64]) -> [f64; 3]| {
        Vec::from_iter(points.chunks(3).flat_map(map))
    };
    let source = array::<f32>(&[3, 4, 3], [plane, line, solid].concat());
    let target = [
        mapped(plane, |p| [p[0], -p[1], p[2]]),
        mapped(line, |p| [7.0, p[0], 0.0]),
        mapped(solid, |p| [p[0], p[1], -p[2]]),
    ];
    let target = array::<f32>(&[3, 4, 3], target.concat());
    for context in own_backends() {
        assert_agrees(&context, &call("kabsch"), &[&source, &target]);
        let found = context.kabsch(&source, &target, None).unwrap();
        let (r, t) = (wide(&read(&found.rotation)), wide(&read(&found.translation)));
        assert_close(&r[..9], &[1., 0., 0., 0., -1., 0., 0., 0., -1.], 3e-7, "in a plane");
        assert_close(
            &[r[9], r[12], r[15], t[3], t[4], t[5]],
            &[0., 1., 0., 7., 0., 0.],
            1e-6,
            "on a line",
        );
        assert!(r[18] > 0.99 && r[22] > 0.99 && r[26] > 0.99, "mirrored: {r:?}");
    }
}

#[test]
fn weights_count_and_must_not_be_negative() {
    // The last point is an outlier of no weight, and the others lie far from the origin.
    let source = array::<f32>(&[4, 2], [1e6, 0., 1e6 + 1., 0., 1e6, 2., 1e30, -1e30]);
    let target = array::<f32>(&[4, 2], [0., 0., 0., 1., -2., 0., 5., 5.]);
    let weights = array::<f32>(
        &[4, 4],
        [[1e-30, 2e-30, 3e-30, 0.], [1., -1., 1., 0.], [0.; 4], [1., 1., f64::NAN, 0.]].concat(),
    );
    for context in own_backends() {
        let found = context.kabsch(&source, &target, Some((&weights).into())).unwrap();
        let r = wide(&read(&found.rotation));
        assert_eq!(read(&found.status).data(), [0, 2, 0, -1], "{context:?}");
        assert_close(
            &[&r[..4], &r[8..12]].concat(),
            &[0., -1., 1., 0., 1., 0., 0., 1.],
            1e-6,
            &format!("{context:?}"),
        );
        assert_close(&wide(&read(&found.translation))[..2], &[0., -1e6], 1.0, "t");
        assert!(r[4..8].iter().chain(&r[12..]).all(|x| x.is_nan()));
    }
}

#[test]
fn points_of_tiny_weight_fix_the_rotation_about_a_heavy_one() {
    for m in [4, 33] {
        let source = random::<f32>(&[100, m, 2], 1);
        let turned = wide(&source).chunks(2).flat_map(|p| [-p[1], p[0]]).collect::<Vec<_>>();
        let target = array::<f32>(&[100, m, 2], turned);
        let weight = |at: usize| if at % m == 1 { 1.0 + at as f64 / 97.0 } else { 1e-20 };
        let weights = array::<f32>(&[100, m], Vec::from_iter((0..100 * m).map(weight)));
        for context in own_backends() {
            let found = context.kabsch(&source, &target, Some((&weights).into())).unwrap();
            assert_close(
                &wide(&read(&found.rotation)),
                &[0., -1., 1., 0.].repeat(100),
                1e-6,
                &format!("{context:?}"),
            );
        }
    }
}

#[test]
fn sets_of_any_length_and_range_pass_the_cross_check() {
    for context in own_backends() {
        for [m, d] in abridged([[16, 3], [1, 3], [33, 2], [3000, 3], [2, 2]], 3) {
            let [source, target] = [1, 2].map(|seed| general::<f32>(40, m, d, seed));
            assert_agrees(&context, &call("kabsch"), &[&source, &target]);
        }
    }
}

#[test]
fn segments_give_what_their_sets_give_alone() {
    let offsets = [2, 2, 3, 5, 9, 300, 20_000, 20_016];
    let inputs = call("kabsch").samples(Dtype::F32, 1, [20_020, 3, 0]).unwrap();
    let rows = |array: &AnyArray, shape: &[usize]| {
        Array::new(shape, array.typed::<f32>().unwrap().data().to_vec()).unwrap()
    };
    let (source, target, weights) = (
        rows(&inputs[0], &[20_020, 3]),
        rows(&inputs[1], &[20_020, 3]),
        rows(&inputs[2], &[20_020]),
    );
    let (inputs, indices) = (
        [&source, &target, &weights].map(|own| AnyArray::from(own.clone())),
        Vec::from_iter((0..20_020).rev()),
    );
    for context in own_backends() {
        for segments in [Segments::offsets(&offsets), Segments::fixed(20).through(&indices)] {
            let call = call("kabsch_segments").with_segments(segments);
            let report = CrossCheck::new()
                .call(&call, &Vec::from_iter(&inputs), &context, &Context::cpu())
                .unwrap();
            assert!(report.passed() && report.compared == report.checked, "{context:?}: {report}");
        }
        let found = context
            .kabsch_segments(&source, &target, Segments::offsets(&offsets), Some((&weights).into()))
            .unwrap();
        let [source, target] = [&source, &target]
            .map(|own| Array::new([291, 3], own.data()[27..900].to_vec()).unwrap());
        let alone =
            Context::cpu().kabsch(&source, &target, Some(weights.data()[9..300].into())).unwrap();
        assert_close(
            &wide(&read(&found.rotation))[36..45],
            &wide(&read(&alone.rotation)),
            1e-5,
            "R",
        );
    }
}
