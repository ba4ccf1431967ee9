//! The nearest neighbours of the points of a cloud, through a k-d tree.

use std::ops::Range;

use wasm_bindgen::prelude::*;

/// A range of at most this many points is searched one by one.
const LEAF: usize = 12;

#[derive(Clone, Copy)]
struct Node {
    point: [f32; 3],
    row: u32,
    /// For the middle point of a range, the axis along which it parts the others.
    axis: usize,
}

/// The points, ordered so that the middle of each range parts it along its widest axis.
#[wasm_bindgen]
pub struct Tree(Vec<Node>);

#[wasm_bindgen]
impl Tree {
    /// `coordinates` are finite, and three to a point.
    #[wasm_bindgen(constructor)]
    pub fn new(coordinates: &[f32]) -> Self {
        let points = (0..).zip(coordinates.as_chunks().0);
        let mut nodes: Vec<_> = points.map(|(row, &point)| Node { point, row, axis: 0 }).collect();
        order(&mut nodes);
        Self(nodes)
    }

    /// For each point of `coordinates`, the rows of its `k` nearest, from the nearest on. The tree
    /// must have that many.
    pub fn nearest(&self, coordinates: &[f32], k: usize) -> Vec<u32> {
        let mut rows = Vec::new();
        let mut best = Vec::new();
        for query in coordinates.as_chunks().0 {
            best.clear();
            best.resize(k, (f32::INFINITY, 0));
            self.search(0..self.0.len(), query, &mut best);
            rows.extend(best.iter().map(|&(_, row)| row));
        }
        rows
    }
}

impl Tree {
    /// `best` holds squared distances and rows, ascending.
    fn search(&self, range: Range<usize>, query: &[f32; 3], best: &mut [(f32, u32)]) {
        if range.len() <= LEAF {
            return self.0[range].iter().for_each(|node| consider(node, query, best));
        }
        let middle = range.start + range.len() / 2;
        let node = &self.0[middle];
        let beyond = query[node.axis] - node.point[node.axis];
        let (below, above) = (range.start..middle, middle + 1..range.end);
        let (near, far) = if beyond < 0.0 { (below, above) } else { (above, below) };
        self.search(near, query, best);
        if best.last().is_some_and(|&(farthest, _)| beyond * beyond < farthest) {
            consider(node, query, best);
            self.search(far, query, best);
        }
    }
}

fn consider(node: &Node, query: &[f32; 3], best: &mut [(f32, u32)]) {
    let distance: f32 = node.point.iter().zip(query).map(|(a, b)| (a - b) * (a - b)).sum();
    if best.last().is_some_and(|&(farthest, _)| distance < farthest) {
        let at = best.partition_point(|&(other, _)| other <= distance);
        best.copy_within(at..best.len() - 1, at + 1);
        best[at] = (distance, node.row);
    }
}

fn order(nodes: &mut [Node]) {
    if nodes.len() <= LEAF {
        return;
    }
    let width = |axis: usize| {
        let along = || nodes.iter().map(|node| node.point[axis]);
        along().fold(f32::MIN, f32::max) - along().fold(f32::MAX, f32::min)
    };
    let widths = [0, 1, 2].map(width);
    let axis = (0..3).max_by(|&a, &b| widths[a].total_cmp(&widths[b])).unwrap_or(0);
    let (below, middle, above) = nodes
        .select_nth_unstable_by(nodes.len() / 2, |a, b| a.point[axis].total_cmp(&b.point[axis]));
    middle.axis = axis;
    order(below);
    order(above);
}
