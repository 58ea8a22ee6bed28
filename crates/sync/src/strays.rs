//! Empties the objects of a sync that was cut off before it wrote their entry. No `forget` would ever look at them.

use std::collections::HashSet;

use recall_store::Result;

use crate::Run;

impl Run<'_> {
    /// Call it after a push, which has sent the same bytes again under the same names unless they have changed.
    pub(crate) async fn empty_strays(&mut self) -> Result<()> {
        let sent = self.copies.unnamed()?;
        if sent.is_empty() {
            return Ok(());
        }
        let all = self.named_objects();
        let named: HashSet<&String> = all.names().collect();
        for name in sent.iter().filter(|name| !named.contains(name)) {
            self.remote.put_data(name, Vec::new()).await?;
            self.report.objects_replaced += 1;
        }
        Ok(self.copies.drop_unnamed(sent.iter())?)
    }
}
