//! The arguments that ask for answers to be checked, and where exported proofs go.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use clap::{Args, ValueHint};
use rustc_hash::FxBuildHasher;

use crate::analysis::certify::Certifier;
use crate::diagnostic::Diagnostic;
use crate::project::codes;

#[derive(Args)]
pub struct Certifying {
    /// Have an independent checker confirm every "cannot happen"; what it cannot is undecided
    #[arg(long)]
    certify: bool,
    /// Certify, and write each problem that the solver refutes as DIMACS with a DRAT proof
    ///
    /// With `--engine sat` that is every question.
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    export_proofs: Option<PathBuf>,
    #[arg(skip)]
    failure: Arc<OnceLock<io::Error>>,
}

impl Certifying {
    pub fn certifier(&self) -> Result<Option<Certifier>, Box<Diagnostic>> {
        let Some(folder) = self.export_proofs.clone() else {
            return Ok(self.certify.then(Certifier::default));
        };
        fs::create_dir_all(&folder).map_err(|error| self.cannot_write(&error))?;
        let failure = Arc::clone(&self.failure);
        // Named by its content, a problem gets one name whichever thread solves it and when.
        let export = move |problem: &[u8], proof: &[u8]| {
            let path = folder.join(format!("{:016x}", FxBuildHasher.hash_one(problem)));
            let written = fs::write(path.with_extension("cnf"), problem)
                .and_then(|()| fs::write(path.with_extension("drat"), proof));
            if let Err(error) = written {
                failure.get_or_init(|| error);
            }
        };
        Ok(Some(Certifier::exporting(Arc::new(export))))
    }

    /// An error if a proof could not be written.
    pub fn finish(&self) -> Result<(), Box<Diagnostic>> {
        self.failure.get().map_or(Ok(()), |error| Err(self.cannot_write(error)))
    }

    fn cannot_write(&self, error: &io::Error) -> Box<Diagnostic> {
        let folder = self.export_proofs.clone().unwrap_or_default();
        let message = format!("cannot write proofs to `{}`: {error}", folder.display());
        Diagnostic::error(codes::USAGE, None, message).into()
    }
}
