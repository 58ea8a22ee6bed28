//! `recall serve` and `recall open`: start the app unless it is running, and show the link to it.

use std::{io::ErrorKind, net::Ipv4Addr, process::ExitCode};

use anyhow::Result;
use clap::Args;
use recall_config::{Config, DataFolder, Locations};
use recall_store::Error;
use tokio::net::TcpListener;

use crate::{
    cli::{Context, ui},
    web::{self, Access},
};

const ANY_FREE_PORT: u16 = 0;

#[derive(Args, Default)]
pub struct Serve {
    /// Where to listen; 0 takes any free port [default: 7355, or `port` in config.toml]
    #[arg(long)]
    port: Option<u16>,

    /// Print the link, but do not open a browser
    #[arg(long)]
    no_open: bool,

    /// Show an invented history from a temporary folder
    #[arg(long)]
    demo: bool,

    /// The page to open, without its leading slash.
    #[arg(skip)]
    page: String,
}

impl Serve {
    pub fn showing(turn: &recall_model::TurnId) -> Self {
        Self { page: format!("turn/{turn}"), ..Self::default() }
    }

    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let demo_home = if self.demo { Some(web::demo::home(context.embedded.demo)?) } else { None };
        let locations = match &demo_home {
            Some(home) => Locations::under(home.path()),
            None => context.locations.clone(),
        };
        let config = Config::load(&locations)?;
        let folder = &locations.data;
        if !self.demo {
            context.introduce();
        }

        // Held until the server is announced, so that two that start at once do not both run.
        let starting = folder.lock("server-start")?;
        let access = Access::load(folder)?;
        if let Some(port) = folder.running_server()? {
            ui::note("Recall is already running.");
            return self.show(port, &access, folder);
        }

        let usual_port = if self.demo { ANY_FREE_PORT } else { config.port };
        let listener = listen(self.port.unwrap_or(usual_port)).await?;
        let port = listener.local_addr()?.port();
        let server = web::Server::open(&locations, self.demo).await?;
        let _running = folder.announce_server(port)?;
        drop(starting);

        self.show(port, &access, folder)?;
        if !self.demo {
            context.refresh_installed_copies();
        }
        ui::note("Recall is running. Press Ctrl+C to stop it.");
        server.serve(listener, access, context.embedded).await?;
        Ok(ExitCode::SUCCESS)
    }

    fn show(&self, port: u16, access: &Access, folder: &DataFolder) -> Result<ExitCode> {
        let site = format!("http://127.0.0.1:{port}/{}", self.page);
        let code = ui::say(&format!("{site}?token={}", access.token()))?;
        if self.no_open {
            return Ok(code);
        }

        // Anyone on the machine can read a browser's arguments, so they hold a code that works once.
        let link = format!("{site}?code={}", Access::new_code(folder)?);
        if open::that_detached(link).is_err() {
            ui::note("No browser could be started. Open the link above.");
        }
        Ok(code)
    }
}

async fn listen(port: u16) -> Result<TcpListener> {
    let cause = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
        Ok(listener) => return Ok(listener),
        Err(error) if error.kind() == ErrorKind::AddrInUse => "another program is using it".to_owned(),
        Err(error) => error.to_string(),
    };
    let problem = format!("cannot listen on port {port}: {cause}");
    Err(Error::refused(problem, "Choose another with --port, or `port` in config.toml.").into())
}
