//! The peak of a smooth function of a few variables, by Newton's method on finite differences.

const NUDGE: f64 = 0.01;
/// The multiples of Newton's step that are tried.
const STRIDES: [f64; 8] = [1.0, 1.6, 2.5, 0.6, 0.3, 0.1, 0.02, 0.003];
const LONGEST_STEP: f64 = 2.0;
const LEAST_GAIN: f64 = 0.002;
const MOST_ROUNDS: u32 = 60;

#[derive(Debug, Clone, Copy)]
pub struct Peak<const N: usize> {
    pub at: [f64; N],
    pub height: f64,
    /// The inverse of the curvature: for a log-likelihood, the covariance of the estimates.
    pub covariance: [[f64; N]; N],
}

/// Climbs from `start` until a step gains next to nothing. `heights` takes many points at once,
/// which is cheaper.
pub fn climb<const N: usize>(
    start: [f64; N],
    heights: impl Fn(&[[f64; N]]) -> Vec<f64>,
) -> Peak<N> {
    let mut at = start;
    let mut round = 0;
    loop {
        let Surface {
            height,
            slope,
            curvature,
        } = surface(at, &heights);
        let covariance = damped_inverse(curvature);
        let step = covariance.map(|row| dot(row, slope));

        let longest_part = step.iter().fold(0.0, |most, part| part.abs().max(most));
        let scale = (LONGEST_STEP / longest_part).min(1.0);
        let tries = STRIDES.map(|stride| std::array::from_fn(|i| at[i] + stride * scale * step[i]));
        let tried = heights(&tries).into_iter().zip(tries);

        let (height, at) = match tried.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((higher, next)) if higher > height + LEAST_GAIN && round < MOST_ROUNDS => {
                at = next;
                round += 1;
                continue;
            }
            Some((higher, next)) if higher > height => (higher, next),
            _ => (height, at),
        };
        return Peak {
            at,
            height,
            covariance,
        };
    }
}

/// A function near one point.
struct Surface<const N: usize> {
    height: f64,
    slope: [f64; N],
    /// The second derivatives, with their signs turned.
    curvature: [[f64; N]; N],
}

fn dot<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn surface<const N: usize>(at: [f64; N], heights: impl Fn(&[[f64; N]]) -> Vec<f64>) -> Surface<N> {
    let moved = |by: f64, axes: &[usize]| {
        std::array::from_fn(|i| at[i] + if axes.contains(&i) { by } else { 0.0 })
    };
    let pairs = || (0..N).flat_map(|i| (0..i).map(move |j| (i, j)));

    // The point itself, a nudge each way along each axis, and one along each pair of axes.
    let mut points = vec![at];
    points.extend((0..N).flat_map(|i| [moved(NUDGE, &[i]), moved(-NUDGE, &[i])]));
    points.extend(pairs().map(|(i, j)| moved(NUDGE, &[i, j])));
    let values = heights(&points);
    let here = values[0];
    let above = |i: usize| values[1 + 2 * i];
    let below = |i: usize| values[2 + 2 * i];

    let mut curvature = [[0.0; N]; N];
    for (i, row) in curvature.iter_mut().enumerate() {
        row[i] = (2.0 * here - above(i) - below(i)) / (NUDGE * NUDGE);
    }
    for ((i, j), both) in pairs().zip(&values[1 + 2 * N..]) {
        curvature[i][j] = (above(i) + above(j) - both - here) / (NUDGE * NUDGE);
        curvature[j][i] = curvature[i][j];
    }

    Surface {
        height: here,
        slope: std::array::from_fn(|i| (above(i) - below(i)) / (2.0 * NUDGE)),
        curvature,
    }
}

/// Away from a peak the matrix is not positive definite; its diagonal is then raised until it is.
fn damped_inverse<const N: usize>(matrix: [[f64; N]; N]) -> [[f64; N]; N] {
    let dampings =
        std::iter::once(0.0).chain((0..40).map(|power| 0.001 * libm::pow(3.0, f64::from(power))));
    let damped = |damping: f64| {
        let mut damped = matrix;
        (0..N).for_each(|i| damped[i][i] += damping * (matrix[i][i].abs() + 1.0));
        inverse(damped)
    };
    dampings
        .into_iter()
        .find_map(damped)
        .unwrap_or([[0.0; N]; N])
}

/// By Gauss–Jordan elimination in place; `None` unless the matrix is positive definite.
fn inverse<const N: usize>(mut matrix: [[f64; N]; N]) -> Option<[[f64; N]; N]> {
    for k in 0..N {
        // Column k is no longer needed, so it takes the identity's column, which becomes the
        // inverse's.
        let pivot = std::mem::replace(&mut matrix[k][k], 1.0);
        if pivot.is_nan() || pivot <= 0.0 {
            return None;
        }

        let row = matrix[k].map(|value| value / pivot);
        for other in &mut matrix {
            let factor = std::mem::take(&mut other[k]);
            for (value, part) in other.iter_mut().zip(row) {
                *value -= factor * part;
            }
        }
        matrix[k] = row;
    }
    Some(matrix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_normal_density_gives_back_its_mean_and_covariance() {
        // The precision matrix [[2, 1], [1, 3]] has the inverse [[0.6, -0.2], [-0.2, 0.4]].
        let density = |&[x, y]: &[f64; 2]| {
            -(x - 5.0) * (x - 5.0) - (x - 5.0) * (y + 7.0) - 1.5 * (y + 7.0) * (y + 7.0)
        };
        let peak = climb([0.0, 0.0], |points| points.iter().map(density).collect());
        let got = [peak.at, peak.covariance[0], peak.covariance[1]].concat();
        assert!(
            got.iter()
                .zip([5.0, -7.0, 0.6, -0.2, -0.2, 0.4])
                .all(|(got, want)| (got - want).abs() < 1e-6),
            "{got:?}"
        );
    }
}
