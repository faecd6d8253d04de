//! The sizes of arrays, and which of their elements a connection joins.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Builder;
use crate::diagnostic::Diagnostic;
use crate::instance::limits::DIMENSIONS;
use crate::instance::{ComponentId, Element, Indices, LinkId, Property, Value, codes};
use crate::names::{Item, Member};
use crate::syntax::ast::{ArraySize, Category, Name};

/// A number for each dimension: the sizes, or the indices of one element.
pub type Tuple = SmallVec<[u32; 2]>;

/// For each dimension, the first and the last index.
type Block = SmallVec<[(u32, u32); 2]>;

/// Where an element lies in all the arrays that enclose it, outermost first.
#[derive(Default)]
pub struct Place {
    pub indices: Tuple,
    pub sizes: Tuple,
}

/// How a link pairs the elements of its ends.
pub enum Pairing {
    /// Both ends are arrays, and nothing is said about them.
    Default,
    /// The link itself chooses among the elements of its ends.
    Chosen,
    /// What it says is about arrays further along, so it holds for whole connections.
    EndToEnd(Shape),
}

/// The value of `Connection_Pattern` and `Connection_Set`, whose pairs add up.
#[derive(Default)]
pub struct Shape {
    patterns: Vec<Vec<Pattern>>,
    pairs: FxHashMap<Tuple, Vec<Tuple>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pattern {
    AllToAll,
    OneToAll,
    AllToOne,
    Shift { by: i64, cyclic: bool },
    Parity(u32),
}

const PATTERNS: [(&str, Pattern); 14] = [
    ("One_To_One", Pattern::Shift { by: 0, cyclic: false }),
    ("All_To_All", Pattern::AllToAll),
    ("One_To_All", Pattern::OneToAll),
    ("All_To_One", Pattern::AllToOne),
    ("Next", Pattern::Shift { by: 1, cyclic: false }),
    ("Previous", Pattern::Shift { by: -1, cyclic: false }),
    ("Next_Next", Pattern::Shift { by: 2, cyclic: false }),
    ("Previous_Previous", Pattern::Shift { by: -2, cyclic: false }),
    ("Cyclic_Next", Pattern::Shift { by: 1, cyclic: true }),
    ("Cyclic_Previous", Pattern::Shift { by: -1, cyclic: true }),
    ("Cyclic_Next_Next", Pattern::Shift { by: 2, cyclic: true }),
    ("Cyclic_Previous_Previous", Pattern::Shift { by: -2, cyclic: true }),
    ("Odd_To_Odd", Pattern::Parity(1)),
    ("Even_To_Even", Pattern::Parity(0)),
];

/// The places in an array, counting from 0 in the order of indices, that these ranges cover.
pub fn positions(ranges: impl Iterator<Item = (u32, u32)>, sizes: &[u32]) -> SmallVec<[usize; 2]> {
    ranges.zip(sizes).fold(smallvec![0], |outer, ((first, last), &size)| {
        let row =
            |at: usize| (first..=last).map(move |index| at * size as usize + index as usize - 1);
        outer.into_iter().flat_map(row).collect()
    })
}

/// In a `Connection_Set`, what is not an array is the first of one.
fn or_single(tuple: &[u32]) -> &[u32] {
    if tuple.is_empty() { &[1] } else { tuple }
}

impl Shape {
    /// One to one in the dimensions that both ends have, and each with each in the rest.
    pub fn default_for(source: &[u32], destination: &[u32]) -> Self {
        let pattern = (0..source.len().max(destination.len())).map(|dimension| {
            match (dimension < source.len(), dimension < destination.len()) {
                (true, true) => PATTERNS[0].1,
                (true, false) => Pattern::AllToOne,
                (false, _) => Pattern::OneToAll,
            }
        });
        Self { patterns: vec![pattern.collect()], ..Self::default() }
    }

    /// Whether it speaks of arrays of exactly these sizes.
    pub fn fits(&self, source: &[u32], destination: &[u32]) -> bool {
        let lies_in = |indices: &[u32], sizes: &[u32]| {
            let sizes = or_single(sizes);
            indices.len() == sizes.len()
                && indices.iter().zip(sizes).all(|(i, n)| (1..=*n).contains(i))
        };
        let spans = |pattern: &Vec<Pattern>| {
            let (mut from, mut to) = (source.iter(), destination.iter());
            let each = pattern.iter().all(|step| match step {
                Pattern::OneToAll => to.next().is_some(),
                Pattern::AllToOne => from.next().is_some(),
                Pattern::AllToAll => from.next().zip(to.next()).is_some(),
                _ => from.next().zip(to.next()).is_some_and(|(from, to)| from == to),
            });
            each && from.len() == 0 && to.len() == 0
        };
        self.patterns.iter().all(spans)
            && self.pairs.iter().all(|(from, all)| {
                lies_in(from, source) && all.iter().all(|to| lies_in(to, destination))
            })
    }

    /// The destinations of one source, in arrays that the shape fits.
    pub fn partners<'s>(
        &'s self,
        source: &'s [u32],
        sizes: &'s [u32],
    ) -> impl Iterator<Item = Block> {
        let by_pattern = self.patterns.iter().filter_map(move |pattern| {
            let (mut from, mut to) = (source.iter().copied(), sizes.iter().copied());
            let mut block = Block::new();
            for &step in pattern {
                let index = if step == Pattern::OneToAll { 0 } else { from.next()? };
                let size = if step == Pattern::AllToOne { continue } else { to.next()? };
                block.push(match step {
                    Pattern::Shift { by, cyclic } => {
                        let (next, size) = (i64::from(index) - 1 + by, i64::from(size));
                        let next = if cyclic { next.rem_euclid(size) } else { next };
                        (0..size).contains(&next).then(|| (next as u32 + 1, next as u32 + 1))?
                    }
                    Pattern::Parity(rest) => (index % 2 == rest).then_some((index, index))?,
                    _ => (1, size),
                });
            }
            Some(block)
        });
        let listed = self.pairs.get(or_single(source)).into_iter().flatten();
        by_pattern.chain(listed.map(|to| to.iter().map(|&index| (index, index)).collect()))
    }

    pub fn joins(&self, source: &Place, destination: &Place) -> bool {
        self.partners(&source.indices, &destination.sizes).any(|block| {
            block.iter().zip(&destination.indices).all(|(&(low, high), i)| (low..=high).contains(i))
        })
    }
}

impl<'a> Builder<'_, 'a> {
    /// The sizes of a feature or subcomponent, and how many elements that makes.
    pub(super) fn array_sizes(&mut self, member: &Member<'a>) -> (Tuple, usize) {
        let Some((dimensions, within)) = member.latest(Item::dimensions) else {
            return (Tuple::new(), 1);
        };
        let is_data =
            matches!(member.item(), Item::Subcomponent(it) if it.category == Category::Data);
        if dimensions.last().is_some_and(|it| !self.fits(DIMENSIONS, dimensions.len(), it.span)) {
            return (Tuple::new(), 1);
        }
        let mut sizes = Tuple::new();
        for dimension in dimensions {
            let size = match &dimension.size {
                Some(ArraySize::Literal(size)) => Ok(Some(i128::from(*size))),
                Some(ArraySize::Named(name)) => self.array_constant(within, name).map(Some),
                None => Ok(None),
            };
            let error = |message| Diagnostic::error(codes::ARRAY_SIZE, dimension.span, message);
            match size {
                Ok(Some(size @ 1..)) => {
                    sizes.push(u32::try_from(size).unwrap_or(u32::MAX));
                    continue;
                }
                Ok(Some(_)) => self.report.add(error("an array needs at least one element")),
                // A refinement may still give the size.
                Ok(None) if self.report.linting => {}
                Ok(None) => self.report.add(
                    error("this array has no size")
                        .with_help("give it one, here or in a refinement"),
                ),
                // Data is never needed from a library, so it counts as one piece.
                Err(problem) if problem.is_absent() && is_data => {}
                Err(problem) => self.report.add(problem),
            }
            return (Tuple::new(), 1);
        }
        let count = sizes.iter().fold(1usize, |count, &size| count.saturating_mul(size as usize));
        (sizes, count)
    }

    /// Notes that an element is at `position` of an array, and gives its indices.
    pub(super) fn place_in_array(
        &mut self,
        element: Element,
        sizes: &Tuple,
        position: usize,
    ) -> Indices {
        if sizes.is_empty() {
            return Indices::new();
        }
        self.sizes.insert(element, sizes.clone());
        let mut indices: Indices = sizes.iter().copied().collect();
        indices.iter_mut().rev().fold(position, |rest, index| {
            let size = std::mem::replace(index, (rest % *index as usize) as u32 + 1);
            rest / size as usize
        });
        indices
    }

    /// The place of an element in the arrays between it and the component `top`.
    pub(super) fn place(&self, element: Element, top: ComponentId) -> Place {
        let mut place = Place::default();
        let path = std::iter::successors(Some(element), |&at| self.instance.parent(at));
        for at in path.take_while(|&at| at != top.into()) {
            if let indices @ [_, ..] = self.instance.indices(at) {
                place.indices.insert_from_slice(0, indices);
                place.sizes.insert_from_slice(0, &self.sizes[&at]);
            }
        }
        place
    }

    /// What `Connection_Pattern` and `Connection_Set` say about a link, if anything.
    pub(super) fn shape(&mut self, link: LinkId) -> Option<Shape> {
        let written = |property| self.early.of(link.into()).find(|it| it.property == property);
        let (pattern, set) =
            (written(Property::ConnectionPattern), written(Property::ConnectionSet));
        pattern.or(set)?;
        let mut shape = Shape::default();
        for steps in pattern.iter().flat_map(|it| it.value.items()) {
            let named = |name: &Name| {
                let found = PATTERNS.iter().find(|(known, _)| name.is(known));
                if found.is_none() {
                    let message = format!("`{name}` is not a connection pattern");
                    let span = pattern.map(|it| it.span);
                    self.report.add(Diagnostic::error(codes::PROPERTY_TYPE, span, message));
                }
                found.map(|&(_, pattern)| pattern)
            };
            let steps = steps.items().iter().filter_map(Value::as_literal).map(named);
            shape.patterns.push(steps.collect::<Option<_>>()?);
        }
        for pair in set.iter().flat_map(|it| it.value.items()) {
            let tuple = |field| -> Tuple {
                let indices = pair.field(field).into_iter().flat_map(Value::items);
                indices.filter_map(Value::as_integer).map(|it| it.try_into().unwrap_or(0)).collect()
            };
            shape.pairs.entry(tuple("src")).or_default().push(tuple("dst"));
        }
        Some(shape)
    }

    pub(super) fn report_misfit(&mut self, link: LinkId, source: &[u32], destination: &[u32]) {
        let message = format!(
            "this connection does not fit the sizes of its ends, {source:?} and {destination:?}"
        );
        let diagnostic = Diagnostic::error(codes::UNMATCHED_ENDS, self.instance.links[link].span, message)
            .with_help("say which elements are joined with Connection_Pattern or Connection_Set, with one entry for each dimension");
        self.report_link(link, diagnostic);
    }
}
