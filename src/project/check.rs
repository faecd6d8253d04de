//! Compares the designs of a project.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::roots::Selection;
use super::{Files, Project, Roots, by_severity};
use crate::analysis::{self, Comparison, Options};
use crate::diagnostic::Diagnostic;
use crate::instance::{self, Instantiation};
use crate::names::{ClassifierId, Namespace};

/// The outcome of [`Project::check`].
#[derive(Debug, Default)]
pub struct Checked {
    /// One for each pair that no error stopped, in the order of the variants.
    pub comparisons: Vec<Comparison>,
    /// What each of the `comparisons` compared.
    #[doc(hidden)]
    pub designs: Vec<Compared>,
    /// Errors first.
    pub diagnostics: Vec<Diagnostic>,
}

/// The instance models behind one comparison.
#[derive(Clone, Debug)]
pub struct Compared {
    pub base: Arc<Instantiation>,
    pub variant: Arc<Instantiation>,
}

/// An implementation, and the position of its namespace: the variants' comes first.
type Root = (usize, ClassifierId);

impl Project {
    /// Compares each variant with its base. An error stops only the pairs that it concerns.
    pub fn check(&self, roots: &Roots, options: &Options) -> Checked {
        self.check_with(roots, |it| vec![compare(it, options)])
    }

    /// Also compares each base with its variant, so that neither may guarantee more.
    pub fn check_both_ways(&self, roots: &Roots, options: &Options) -> Checked {
        self.check_with(roots, |it| compare_both_ways(it, options))
    }

    fn check_with(
        &self,
        roots: &Roots,
        compare: impl Fn(&Compared) -> Vec<Outcome> + Sync,
    ) -> Checked {
        let files = std::iter::once(&self.files).chain(&self.base_files).collect_vec();
        let names = files.iter().map(|it| Namespace::new(&self.library, &it.trees)).collect_vec();
        let Selection { pairs, errors: mut diagnostics, not_found, declared } =
            Selection::new(roots, &names[0], names.get(1));
        let in_base = names.len() - 1;
        let pairs = pairs.iter().map(|&(base, variant)| [(in_base, base), (0, variant)]);
        let pairs = pairs.collect_vec();

        let distinct = pairs.iter().flatten().copied().unique().collect_vec();
        let built: FxHashMap<Root, Arc<Instantiation>> = distinct
            .par_iter()
            .map(|&(side, root)| ((side, root), instance::instantiate(&names[side], root).into()))
            .collect();

        let mut suspects = self.may_hide_roots(&not_found.iter().map(String::as_str).collect_vec());
        super::relevance::blame(&suspects, &mut diagnostics);
        suspects.extend(declared.iter().flat_map(|declared| self.may_hide_pairs(declared)));
        for (side, files) in files.iter().enumerate() {
            let own = distinct.iter().filter(|root| root.0 == side).map(|root| &*built[root]);
            diagnostics.extend(files.syntax_for(&own.collect_vec(), &suspects));
        }
        diagnostics.extend(distinct.iter().flat_map(|root| built[root].diagnostics.clone()));

        let designs = pairs
            .iter()
            .filter(|pair| pair.iter().all(|root| is_sound(&built[root], files[root.0])))
            .map(|pair| Compared {
                base: built[&pair[0]].clone(),
                variant: built[&pair[1]].clone(),
            })
            .collect_vec();
        let (outcomes, ()) = rayon::join(
            || designs.par_iter().flat_map_iter(&compare).collect::<Vec<_>>(),
            || drop(names),
        );

        let mut checked = Checked::default();
        for (compared, comparison, said) in outcomes {
            diagnostics.extend(said);
            if let Some(comparison) = comparison {
                checked.comparisons.push(comparison);
                checked.designs.push(compared);
            }
        }
        Checked { diagnostics: by_severity(diagnostics), ..checked }
    }
}

type Outcome = (Compared, Option<Comparison>, Vec<Diagnostic>);

fn compare(designs: &Compared, options: &Options) -> Outcome {
    let (comparison, said) =
        analysis::compare(&designs.base.instance, &designs.variant.instance, options);
    (designs.clone(), comparison, said)
}

fn compare_both_ways(designs: &Compared, options: &Options) -> Vec<Outcome> {
    let swapped = Compared { base: designs.variant.clone(), variant: designs.base.clone() };
    let (mut forth, mut back) =
        rayon::join(|| compare(designs, options), || compare(&swapped, options));
    // A variant that cannot serve as a base, say because it deadlocks, has a finding that says why.
    if forth.1.as_ref().is_none_or(|it| back.1.is_none() && !it.findings.is_empty()) {
        return vec![forth];
    }
    forth.2.retain(|it| {
        it.code != analysis::codes::UNUSED_TOLERANCE || back.2.binary_search(it).is_ok()
    });
    back.2.retain(Diagnostic::is_error);
    back.1.iter_mut().for_each(|it| it.is_reversed = true);
    vec![forth, back]
}

fn is_sound(root: &Instantiation, files: &Files) -> bool {
    !root.diagnostics.iter().any(Diagnostic::is_error) && !files.harm(root)
}
