//! A binary tree whose leaves add values to classes.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use serde::{Deserialize, Serialize};

use crate::TrainingSet;
use crate::error::{Error, sound};

/// Rows that go down a tree together, so that the wait for one's next node hides the others'.
const ABREAST: usize = 8;
/// A bound on a leaf's values that keeps any sum of them finite.
const MAX_VALUE: f32 = 1e6;

#[derive(Clone, Debug)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    /// Classes with the values that leaves add to them.
    entries: Vec<(u32, f32)>,
    /// The greatest feature that a node reads.
    last_feature: usize,
}

/// A row goes to `left`, or to the node after it if its feature is above the threshold. A leaf is
/// its own `left` and has an infinite threshold, so a step down needs no branch.
#[derive(Clone, Copy, Debug)]
struct Node {
    feature: u32,
    threshold: f32,
    left: u32,
    entries: [u32; 2],
}

impl Node {
    fn leaf(index: usize, entries: [u32; 2]) -> Self {
        Self { feature: 0, threshold: f32::INFINITY, left: index as u32, entries }
    }

    /// `route` is sound only while this keeps every value, NaN included, at a leaf.
    #[inline(always)]
    fn next(&self, value: f32) -> usize {
        self.left as usize + usize::from(value > self.threshold)
    }
}

impl Tree {
    pub const ROOT: usize = 0;

    /// A single leaf with no values.
    pub fn new() -> Self {
        Self { nodes: vec![Node::leaf(Self::ROOT, [0; 2])], entries: Vec::new(), last_feature: 0 }
    }

    /// Turns a leaf into a split, and returns its two new leaves.
    pub fn split(&mut self, node: usize, feature: usize, threshold: f32) -> [usize; 2] {
        let left = self.nodes.len();
        self.last_feature = self.last_feature.max(feature);
        self.nodes[node] =
            Node { feature: feature as u32, threshold, left: left as u32, entries: [0; 2] };
        self.nodes.extend([Node::leaf(left, [0; 2]), Node::leaf(left + 1, [0; 2])]);
        [left, left + 1]
    }

    pub fn set_values(&mut self, leaf: usize, values: impl IntoIterator<Item = (usize, f32)>) {
        let start = self.entries.len();
        self.entries.extend(values.into_iter().map(|(class, value)| (class as u32, value)));
        self.nodes[leaf].entries = [start as u32, self.entries.len() as u32];
    }

    /// The splits above `depth`, with empty leaves.
    pub fn pruned(&self, depth: usize) -> Self {
        let mut pruned = Self::new();
        let mut pending = vec![(Self::ROOT, Self::ROOT, 0)];
        while let Some((from, to, level)) = pending.pop() {
            let Node { feature, threshold, left, .. } = self.nodes[from];
            if level < depth && !self.is_leaf(from) {
                let children = pruned.split(to, feature as usize, threshold);
                pending
                    .extend([0, 1].map(|side| (left as usize + side, children[side], level + 1)));
            }
        }
        pruned
    }

    /// Gives each empty leaf the class shares of the training rows that reach it, of which there
    /// must be some.
    pub fn with_shares(mut self, training: &TrainingSet) -> Self {
        let mut weights = vec![0.0; self.nodes.len() * training.classes()];
        self.route(training.values(), training.columns(), |row, leaf| {
            let class = training.labels()[row];
            weights[leaf * training.classes() + class] += f64::from(training.weight(row));
        });
        for (node, weights) in weights.chunks(training.classes()).enumerate() {
            let total: f64 = weights.iter().sum();
            let present = weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
            self.set_values(node, present.map(|(class, weight)| (class, (weight / total) as f32)));
        }
        self
    }

    /// Adds to each row of `[rows, classes]` sums the values of the leaf that it reaches.
    pub fn add_to(&self, rows: &[f32], sums: &mut [f32], Widths { columns, classes }: Widths) {
        self.route(rows, columns, |row, leaf| {
            for &(class, value) in self.values(leaf) {
                sums[row * classes + class as usize] += value;
            }
        });
    }

    #[inline(always)]
    fn route(&self, rows: &[f32], columns: usize, mut visit: impl FnMut(usize, usize)) {
        assert!(self.last_feature < columns);
        let (nodes, mut rest, mut row) = (self.nodes.as_slice(), rows, 0);
        while let Some(group) = rest.split_off(..ABREAST * columns) {
            let (mut at, mut moved) = ([Self::ROOT; ABREAST], 1);
            while moved != 0 {
                moved = 0;
                for (lane, at) in at.iter_mut().enumerate() {
                    #[allow(unsafe_code, reason = "bounds checks take a quarter of the time")]
                    // SAFETY: only `split` links nodes, to nodes that it adds, and a leaf links to
                    // itself, as no value, NaN included, is above its threshold. `split` also
                    // records the last feature, which is within a row.
                    let next = unsafe {
                        let node = nodes.get_unchecked(*at);
                        node.next(*group.get_unchecked(lane * columns + node.feature as usize))
                    };
                    moved |= next ^ *at;
                    *at = next;
                }
            }
            for leaf in at {
                visit(row, leaf);
                row += 1;
            }
        }
        while let Some(values) = rest.split_off(..columns) {
            let mut at = Self::ROOT;
            while !self.is_leaf(at) {
                at = nodes[at].next(values[nodes[at].feature as usize]);
            }
            visit(row, at);
            row += 1;
        }
    }

    fn is_leaf(&self, node: usize) -> bool {
        self.nodes[node].left as usize == node
    }

    #[inline(always)]
    fn values(&self, leaf: usize) -> &[(u32, f32)] {
        let [start, end] = self.nodes[leaf].entries;
        &self.entries[start as usize..end as usize]
    }

    pub fn check(&self, Widths { columns, classes }: Widths) -> Result<(), Error> {
        sound(self.last_feature < columns, "a tree reads a feature that is not there")?;
        let is_sound =
            |&(class, value): &(u32, f32)| (class as usize) < classes && value.abs() <= MAX_VALUE;
        sound(self.entries.iter().all(is_sound), "a leaf's class or value is out of range")
    }

    /// Like [`check`](Self::check), for a tree whose leaves hold class shares.
    pub fn check_shares(&self, widths: Widths) -> Result<(), Error> {
        let sum = |leaf| self.values(leaf).iter().map(|entry| entry.1).sum::<f32>();
        let mut leaves = (0..self.nodes.len()).filter(|&node| self.is_leaf(node));
        let are_shares = self.entries.iter().all(|entry| entry.1 >= 0.0)
            && leaves.all(|leaf| (sum(leaf) - 1.0).abs() < 1e-3);
        sound(are_shares, "a leaf's shares do not sum to 1")?;
        self.check(widths)
    }
}

/// The lengths of a row of features and of a row of output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Widths {
    pub columns: usize,
    pub classes: usize,
}

impl Widths {
    pub fn of(training: &TrainingSet) -> Self {
        Self { columns: training.columns(), classes: training.classes() }
    }

    pub fn check(self, columns: usize, classes: usize) -> Result<(), Error> {
        sound(self == Self { columns, classes }, "trees were fitted on other features or classes")
    }
}

const PART: Part<Vec<TreeBody>> = Part::new("trees", 1);

pub(super) fn write_trees(trees: &[Tree], parts: &mut PartWriter) {
    parts.write(PART, trees.iter().map(TreeBody::from).collect());
}

pub(super) fn read_trees(parts: &mut PartReader) -> Result<Vec<Tree>, PartError> {
    parts.read(PART)?.into_iter().map(|body| body.try_into().map_err(PartError::damaged)).collect()
}

/// The children of the n-th split are the nodes 2n + 1 and 2n + 2; leaves take entries in turn.
#[derive(Serialize, Deserialize)]
struct TreeBody {
    nodes: Vec<NodeBody>,
    entries: Vec<(u32, f32)>,
}

#[derive(Serialize, Deserialize)]
enum NodeBody {
    Split { feature: u32, threshold: f32 },
    Leaf { entries: u32 },
}

impl From<&Tree> for TreeBody {
    fn from(tree: &Tree) -> Self {
        let (mut order, mut nodes, mut entries) = (vec![Tree::ROOT], Vec::new(), Vec::new());
        while let Some(&at) = order.get(nodes.len()) {
            let Node { feature, threshold, left, .. } = tree.nodes[at];
            if tree.is_leaf(at) {
                entries.extend(tree.values(at));
                nodes.push(NodeBody::Leaf { entries: tree.values(at).len() as u32 });
            } else {
                order.extend([left as usize, left as usize + 1]);
                nodes.push(NodeBody::Split { feature, threshold });
            }
        }
        Self { nodes, entries }
    }
}

impl TryFrom<TreeBody> for Tree {
    type Error = Error;

    fn try_from(saved: TreeBody) -> Result<Self, Error> {
        const FAULT: &str = "a tree's nodes do not fit together";
        let (mut tree, mut entries) = (Self::new(), saved.entries.as_slice());
        for (at, node) in saved.nodes.iter().enumerate() {
            sound(at < tree.nodes.len(), FAULT)?;
            match *node {
                NodeBody::Split { feature, threshold } => {
                    tree.split(at, feature as usize, threshold);
                }
                NodeBody::Leaf { entries: count } => {
                    let own = entries.split_off(..count as usize).ok_or(Error::Damaged(FAULT))?;
                    tree.set_values(at, own.iter().map(|&(class, value)| (class as usize, value)));
                }
            }
        }
        sound(tree.nodes.len() == saved.nodes.len(), FAULT)?;
        Ok(tree)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_value_leads_out_of_a_leaf() {
        for value in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 0.0] {
            assert_eq!(super::Node::leaf(3, [0; 2]).next(value), 3);
        }
    }
}
