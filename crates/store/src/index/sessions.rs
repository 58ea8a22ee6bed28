//! Which projects and agents the sessions are of.

use recall_model::Agent;

use super::IndexReader;
use crate::Result;

/// Selects each `project` that a session has. It steps from one to the next, where `DISTINCT` would read every session.
pub(crate) const SESSION_PROJECTS: &str = "
    WITH RECURSIVE step (project) AS (
        SELECT min(project) FROM sessions
        UNION ALL
        SELECT (SELECT min(project) FROM sessions WHERE project > step.project) FROM step WHERE project IS NOT NULL)
    SELECT project FROM step WHERE project IS NOT NULL";

impl IndexReader {
    pub async fn session_projects(&self) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(SESSION_PROJECTS);
        Ok(query.fetch_all(&mut *self.connect().await?).await?)
    }

    /// The agents of which there is any session, in their usual order.
    pub async fn agents(&self) -> Result<Vec<Agent>> {
        let query = sqlx::query_scalar("SELECT DISTINCT agent FROM sessions");
        let keys: Vec<String> = query.fetch_all(&mut *self.connect().await?).await?;
        Ok(Agent::ALL.into_iter().filter(|agent| keys.iter().any(|key| key == agent.key())).collect())
    }
}
