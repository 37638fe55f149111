//! Verdicts on rules, kept between runs.
//!
//! An entry spells out the rule and the programs that judged it, and counts only if all of that
//! matches. So one that is damaged, stale or of another rule is a miss, as is every failure to read.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use etcetera::{BaseStrategy, choose_base_strategy};

use super::verdict::Status;
use crate::proof::smt::Solver;
use crate::rules::Rewrite;

pub struct Cache {
    folder: PathBuf,
    /// The builds of eqopt and of the solver.
    judges: String,
}

impl Cache {
    /// The one in the user's cache directory, if there is such a thing.
    pub fn of_user(solver: &Solver) -> Option<Cache> {
        let build = |program: &Path| {
            let metadata = fs::metadata(program).ok()?;
            Some(format!("{} bytes of {:?}", metadata.len(), metadata.modified().ok()?))
        };
        let (ours, theirs) = (build(&std::env::current_exe().ok()?)?, build(solver.program())?);
        Some(Cache {
            folder: choose_base_strategy().ok()?.cache_dir().join("eqopt").join("verdicts"),
            judges: format!("eqopt {}, {ours}\n{}, {theirs}", env!("CARGO_PKG_VERSION"), solver.name()),
        })
    }

    /// A refutation is never taken from here, so no entry can stop a run.
    pub fn get(&self, rewrite: &Rewrite) -> Option<Status> {
        let entry = fs::read_to_string(self.path(rewrite)).ok()?;
        let mut statuses = Status::ALL.into_iter().filter(|&status| status != Status::Refuted);
        statuses.find(|&status| entry == self.entry(rewrite, status))
    }

    /// Readers see the whole entry or none of it.
    pub fn put(&self, rewrite: &Rewrite, status: Status) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(self.entry(rewrite, status).as_bytes())?;
        draft.persist(self.path(rewrite)).map(drop).map_err(|failed| failed.error)
    }

    /// Waits until no other process is proving, so that a parallel build proves each rule once.
    /// The turn lasts as long as the file is open.
    pub fn await_turn(&self, patience: Duration) -> Option<File> {
        fs::create_dir_all(&self.folder).ok()?;
        let (lock, start) = (File::create(self.folder.join("lock")).ok()?, Instant::now());
        while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < patience {
            sleep(Duration::from_millis(20));
        }
        Some(lock)
    }

    /// It depends on the rule alone, so a new build replaces the entries of an old one.
    fn path(&self, rewrite: &Rewrite) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        format!("{rewrite:?}").hash(&mut hasher);
        self.folder.join(format!("{:016x}", hasher.finish()))
    }

    fn entry(&self, rewrite: &Rewrite, status: Status) -> String {
        format!("{}\n{rewrite:?}\n{status}\n", self.judges)
    }
}
