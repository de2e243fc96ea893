//! Lets through the waiting reviews that a new grant covers.

use std::sync::Arc;

use writegate_core::apply::Applied;
use writegate_core::grants;
use writegate_core::guard::overlap;
use writegate_core::policy::Grant;
use writegate_core::roster::Roster;

use super::bus::Bus;
use crate::blocking::blocking;
use crate::editors::Editors;
use crate::reviewer::Reviewer;

/// Writes the waiting reviews that the grant covers, oldest first, and gives how many.
pub async fn release_covered(bus: &Arc<Bus>, own: Option<Arc<dyn Reviewer>>, grant: Grant) -> usize {
    let waiting = bus.with_ledger(|ledger| ledger.pending()).await.unwrap_or_default();
    let mut concluding = Vec::new();
    for record in waiting.into_iter().filter(|record| overlap(&record.origin.caller.scope.folders, &grant.workspace)) {
        let (host, own, grant, id) = (bus.host.clone(), own.clone(), grant.clone(), record.id().to_owned());
        let folders = record.origin.caller.scope.folders.clone();
        let releasing = blocking(move || {
            grants::release(&host, &Editors::new(&host, Roster::read(&host.places), &folders, own), grant, &id)
        });
        match releasing.await {
            Ok(Some(Applied::Settled(settled))) => {
                bus.tell_this_process(Default::default());
                let bus = bus.clone();
                // An editor may take seconds to look for errors, and the next write need not wait for that.
                concluding.push(tokio::spawn(async move { bus.publish_end(bus.conclude(*settled).await).await }));
            }
            Ok(Some(Applied::ShowAgain(..))) => bus.publish(&record).await,
            Ok(_) => {}
            Err(refusal) => tracing::warn!("{} was not released: {}", record.id(), refusal.cause),
        }
    }
    futures::future::join_all(concluding).await.len()
}
