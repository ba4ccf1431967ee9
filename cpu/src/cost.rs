//! About how long a member takes, by which a batch is shared out and a back end is chosen. The
//! constants are nanoseconds on one core of a 3 GHz x86 processor.

use crate::task::{Form, Rank, Routine, Task, register_bytes};

/// What one member of a task takes.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// Of real numbers.
    pub multiplications: f64,
    /// On one core, in a full group.
    pub nanoseconds: f64,
    /// The members that are computed together.
    pub group: usize,
    /// How many threads a group can keep busy.
    pub threads: f64,
    /// Whether it takes a QR iteration.
    pub is_iterated: bool,
    /// Whether it finds pivots or reflectors, column by column.
    pub has_panels: bool,
}

pub fn of(task: &Task) -> Cost {
    let [rows, cols] = task.inputs[0].shape.map(|side| side as f64);
    let other = task.other().map_or(0.0, |[rows, cols]| rows as f64 * cols as f64);
    let (m, n) = (rows.max(cols), rows.min(cols));
    let (cube, qr) = (n * n * n, n * n * (m - n / 3.0));
    let svd = 2.0 * qr + 2.0 * m * n * n + 10.0 * cube;
    // The multiplications on A alone, and for each entry of the other matrix.
    let (own, each, is_iterated) = match task.routine {
        Routine::Cholesky { .. } => (cube / 6.0, 0.0, false),
        Routine::Solve { form: Form::Definite { .. }, .. } => (cube / 6.0, n, false),
        Routine::Lu | Routine::Determinant { factored: false } => (qr / 2.0, 0.0, false),
        Routine::Solve { form: Form::General, .. } => (cube / 3.0, n, false),
        Routine::Solve { form: Form::Triangular { .. }, .. } => (0.0, n / 2.0, false),
        Routine::Solve { .. } | Routine::Determinant { .. } | Routine::ApplyQ { .. } => {
            (0.0, n, false)
        }
        Routine::Multiply([of_a, _]) => (0.0, of_a.shape(task.inputs[0].shape)[0] as f64, false),
        Routine::Qr => (qr, 0.0, false),
        Routine::FormQ { .. } => (0.0, n * 2.0 / 3.0, false),
        Routine::Tridiagonal { .. } => (2.0 * cube, 0.0, false),
        Routine::Bidiagonal => (6.0 * qr, 0.0, false),
        Routine::LeastSquares { factors, rank: Rank::Distance(_) } => {
            (cube / 2.0 + if factors.is_some() { 0.0 } else { qr }, 2.0 * n, false)
        }
        Routine::Eigh { vectors, .. } => (if vectors { 7.0 } else { 1.5 } * cube, 0.0, true),
        Routine::Svd { vectors } => (if vectors { svd } else { 4.0 * qr }, 0.0, true),
        Routine::LeastSquares { .. } | Routine::Pseudoinverse { .. } => (svd + qr, 2.0 * n, true),
    };
    let (parts, own_share) = (task.parts as f64, f64::from(!task.inputs[0].shared));
    let multiplications = (own * own_share + each * other) * parts * parts;
    let moved = (m * n * own_share + other + task.result() as f64 / 2.0) * parts;
    let sides = if matches!(task.routine, Routine::Eigh { .. }) { 1.0 } else { 2.0 };
    let rotations = if is_iterated { sides * n * n * own_share } else { 0.0 };
    let has_panels = !is_iterated
        && !task.inputs[0].shared
        && matches!(
            task.routine,
            Routine::Lu
                | Routine::Qr
                | Routine::Determinant { .. }
                | Routine::LeastSquares { .. }
                | Routine::Solve { form: Form::General, .. }
        );
    let (group, width) = (task.group(), task.part_bytes as f64 / 4.0);
    let (nanoseconds, threads) = if task.is_in_lanes() {
        let each = if has_panels { 1.2 } else { 0.65 };
        let of_group = 11.0 * moved + each * multiplications + 33.0 * rotations + 200.0;
        (of_group * if register_bytes() > 32 { 1.7 } else { 1.0 } / group as f64, 1.0)
    } else {
        let each = if is_iterated { 0.018 } else { 0.04 }
            * (width + if has_panels { 250.0 / n } else { 0.0 }).min(10.0);
        let threads = if is_iterated { 1.0 } else { (multiplications / 4e7).max(1.0) };
        (moved + each * multiplications + 75.0 * rotations + 1000.0 / group as f64, threads)
    };
    // A determinant's logarithm is taken lane by lane.
    let nanoseconds =
        nanoseconds + if matches!(task.routine, Routine::Determinant { .. }) { 50.0 } else { 0.0 };
    Cost { multiplications, nanoseconds, group, threads, is_iterated, has_panels }
}
