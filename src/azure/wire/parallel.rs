//! Sharing a long list of rows among the processor's cores.

use rayon::{ThreadPoolBuilder, prelude::*};

/// Fewer are done before threads have paid for themselves.
const FEWEST_FOR_THREADS: usize = 500;
/// As much as the main thread has, so that no row is too deep for one and not for the other.
const STACK_BYTES: usize = 8 << 20;

/// The result of `work` for each index below `count`, in order.
pub fn map<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    // A container may limit threads.
    let pool = (count >= FEWEST_FOR_THREADS).then(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build());
    match pool {
        Some(Ok(pool)) => pool.install(|| (0..count).into_par_iter().map(work).collect()),
        _ => (0..count).map(work).collect(),
    }
}
