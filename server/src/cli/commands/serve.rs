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
}

impl Serve {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let demo = self.demo.then(web::demo::home).transpose()?;
        let locations = demo.as_ref().map_or_else(|| context.locations.clone(), |home| Locations::under(home.path()));
        let (config, folder) = (Config::load(&locations)?, &locations.data);
        if !self.demo {
            context.introduce();
        }
        let starting = folder.lock("server-start")?;
        let access = Access::load(folder)?;
        if let Some(port) = folder.running_server()? {
            ui::note("Recall is already running.");
            return self.show(port, &access, folder);
        }
        let listener = listen(self.port.unwrap_or(if self.demo { 0 } else { config.port })).await?;
        let port = listener.local_addr()?.port();
        let server = web::Server::open(&locations, self.demo).await?;
        let _running = folder.announce_server(port)?;
        drop(starting);
        self.show(port, &access, folder)?;
        if !self.demo {
            context.refresh_installed_copies();
        }
        ui::note("Recall is running. Press Ctrl+C to stop it.");
        server.serve(listener, access).await?;
        Ok(ExitCode::SUCCESS)
    }

    fn show(&self, port: u16, access: &Access, folder: &DataFolder) -> Result<ExitCode> {
        let site = format!("http://127.0.0.1:{port}/");
        let code = ui::say(&format!("{site}?token={}", access.token()))?;
        // Anyone on the machine can read a browser's arguments, so they hold a code that works once.
        if !self.no_open && open::that_detached(format!("{site}?code={}", Access::new_code(folder)?)).is_err() {
            ui::note("No browser could be started. Open the link above.");
        }
        Ok(code)
    }
}

async fn listen(port: u16) -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
        let cause = if error.kind() == ErrorKind::AddrInUse {
            "another program is using it".to_owned()
        } else {
            error.to_string()
        };
        Error::refused(
            format!("cannot listen on port {port}: {cause}"),
            "Choose another with --port, or `port` in config.toml.",
        )
        .into()
    })
}
