//! The web server: the app's pages and server functions, the JSON API, and the sweeps that feed them.

mod access;
mod api;
mod assets;
pub mod demo;
mod export;
mod guard;
mod headers;
mod pages;
mod quiet;
mod sweeper;
mod watcher;

use std::{convert::Infallible, sync::Arc, time::Duration};

use anyhow::Result;
use axum::{
    Extension, Router,
    extract::State,
    middleware,
    response::{IntoResponse, Sse, sse},
    routing::get,
    serve::ListenerExt,
};
use recall_app::backend::Backend;
use recall_config::Locations;
use recall_service::{BadSettings, Service, SweepDepth};
use tokio::{
    net::TcpListener,
    sync::{mpsc, watch},
};

use crate::Embedded;

pub use access::Access;

const RECONNECT_AFTER: Duration = Duration::from_secs(1);
const KEEP_ALIVE_EVERY: Duration = Duration::from_secs(30);

pub struct Server {
    backend: Arc<Backend>,
    wanted: mpsc::UnboundedReceiver<SweepDepth>,
}

impl Server {
    pub async fn open(locations: &Locations, is_demo: bool) -> Result<Self> {
        recall_config::log::start(&locations.data, "recall");
        let activity = watch::Sender::default();
        let listener = Arc::new(sweeper::Pages::new(activity.clone()));
        let service = Service::open_to_keep(locations, BadSettings::UseLastGood, listener).await?;
        let (sweeps, wanted) = mpsc::unbounded_channel();
        let backend = Arc::new(Backend::new(service, is_demo, activity, sweeps));
        Ok(Self { backend, wanted })
    }

    /// Returns when the process is asked to stop.
    pub async fn serve(self, listener: TcpListener, access: Access, embedded: &'static Embedded) -> Result<()> {
        let Self { backend, wanted } = self;
        any_spawner::Executor::init_tokio()?;
        recall_app::set_base(access.base());
        let app = router(&backend, access, embedded);
        // A page goes out in pieces, and each would otherwise wait until the one before it is acknowledged.
        let listener = listener.tap_io(|connection| {
            let _ = connection.set_nodelay(true);
        });

        // Every write is atomic or is repeated by the next sweep, so there is nothing to wind down.
        tokio::select! {
            served = axum::serve(listener, app) => served?,
            () = sweeper::sync_now_and_then(&backend) => {}
            () = sweeper::keep_up_meaning(&backend) => {}
            () = sweeper::run(Arc::clone(&backend), wanted) => {}
            stopped = stop_requested() => stopped?,
        }
        Ok(())
    }
}

/// A layer covers only the routes above it, so the assets need no token.
fn router(backend: &Arc<Backend>, access: Access, embedded: &'static Embedded) -> Router {
    let routes = Router::new()
        .merge(pages::routes())
        .merge(api::routes())
        .route("/export", get(export::download))
        .route("/version", get(export::version))
        .route("/events", get(events))
        .layer(middleware::from_fn_with_state(Arc::new(access), guard::admit))
        .merge(assets::routes())
        .layer(middleware::from_fn(guard::keep_local))
        .layer(Extension(embedded))
        .with_state(Arc::clone(backend));

    // The base must be gone before a route is chosen, which takes an outer router.
    Router::new().fallback_service(routes).layer(middleware::map_request(guard::strip_base))
}

/// One message at once, so that a page which reconnects catches up, and then one per change.
async fn events(State(backend): State<Arc<Backend>>) -> impl IntoResponse {
    let mut activity = backend.activity.subscribe();
    activity.mark_changed();
    let changes = futures::stream::unfold(activity, async |mut activity| {
        activity.changed().await.ok()?;
        let event = sse::Event::default().retry(RECONNECT_AFTER).data("changed");
        Some((Ok::<_, Infallible>(event), activity))
    });
    Sse::new(changes).keep_alive(sse::KeepAlive::new().interval(KEEP_ALIVE_EVERY))
}

async fn stop_requested() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
        tokio::select! {
            _ = terminate.recv() => Ok(()),
            interrupted = tokio::signal::ctrl_c() => interrupted,
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}
