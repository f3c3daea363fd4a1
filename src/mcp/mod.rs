//! The door for MCP clients. Only this file knows the SDK, and only it starts an async runtime.

mod input;
mod tools;

use std::io;
use std::path::{Path, PathBuf};

use rethread::deliver;
use rethread::hosts::{Capacity, HOSTS};
use rethread::model::error::{AtPath, Error, ErrorKind, Result};
use rethread::system::env::Env;
use rethread::workspace::Workspace;
use rmcp::handler::server::common::schema_for_input;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tools::{Access, Answer, Tool};

/// Serves the project that `folder` lies in over standard input and output, until the client leaves.
pub fn run(folder: &Path) -> Result<()> {
    Workspace::open(folder, Env::current())?;
    let tools = vec![
        ServedTool::of::<tools::Status>(),
        ServedTool::of::<tools::Resume>(),
        ServedTool::of::<tools::Save>(),
        ServedTool::of::<tools::Search>(),
        ServedTool::of::<tools::Done>(),
    ];
    let server = Server { folder: folder.to_owned(), tools };
    let (stdin, stdout) = rmcp::transport::stdio();
    let (input, overflow) = input::Input::new(stdin);
    let serve = async {
        match server.serve((input, stdout)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let served = runtime.and_then(|runtime| {
        let served = runtime.block_on(serve);
        // A read of standard input cannot be cancelled, and must not keep us from ending.
        runtime.shutdown_background();
        served
    });
    overflow().map_or_else(|| served.at(Path::new("MCP")), Err)
}

struct Server {
    folder: PathBuf,
    tools: Vec<ServedTool>,
}

struct ServedTool {
    listing: rmcp::model::Tool,
    call: fn(&Path, Capacity, JsonObject) -> Result<CallToolResult>,
}

impl ServedTool {
    fn of<T: Tool>() -> Self {
        let hints = ToolAnnotations::new().open_world(false).read_only(T::ACCESS == Access::Looks);
        let hints = hints.destructive(T::ACCESS == Access::Retires);
        let schema = schema_for_input::<T>().unwrap_or_default();
        let mut listing = rmcp::model::Tool::new(T::NAME, T::DESCRIPTION, schema);
        if T::NAME == tools::Resume::NAME {
            let keys = HOSTS.iter().filter_map(|host| host.long_result_key());
            let keys = JsonObject::from_iter(keys.map(|(key, value)| (key.to_owned(), value)));
            listing.meta = Some(keys.into());
        }
        Self { listing: listing.with_annotations(hints), call: call::<T> }
    }
}

/// The project is opened anew each time, as a server outlives a `git init` or an upgrade.
fn call<T: Tool>(
    folder: &Path,
    capacity: Capacity,
    mut arguments: JsonObject,
) -> Result<CallToolResult> {
    // Models often fill in what they mean to leave out.
    arguments.retain(|_, value| !value.is_null());
    let tool: T = serde_json::from_value(Value::Object(arguments)).map_err(|error| {
        let message = rethread::phrase!("bad arguments: {error}", "argumentos inválidos: {error}");
        Error::new(ErrorKind::Usage, message)
    })?;
    let workspace = Workspace::open(folder, Env::current())?.for_agent();
    Ok(match tool.run(&workspace)? {
        Answer::Data(value) => CallToolResult::structured(value),
        Answer::Brief { text, caller } => {
            let parts = deliver::brief_as_result(&workspace, &text, capacity, caller.as_ref());
            CallToolResult::success(parts.into_iter().map(ContentBlock::text).collect())
        }
    })
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("rethread", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.tools.iter().map(|it| it.listing.clone()).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let tool = self.tools.iter().find(|tool| tool.listing.name == request.name);
        let unknown = || ErrorData::invalid_params(format!("no tool `{}`", request.name), None);
        let (call, folder) = (tool.ok_or_else(unknown)?.call, self.folder.clone());
        let arguments = request.arguments.unwrap_or_default();
        let client = context.client_info().map(|it| it.name).unwrap_or_default();
        let capacity =
            HOSTS.iter().find_map(|host| host.mcp_capacity(&client)).unwrap_or(Capacity::UNLIMITED);
        let answer = tokio::task::spawn_blocking(move || call(&folder, capacity, arguments)).await;
        let answer = answer.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(answer.unwrap_or_else(|error| refusal(&error)).into())
    }
}

/// Reports `error` as a tool's result and not a protocol error, so that the model reads it and can
/// try again.
fn refusal(error: &Error) -> CallToolResult {
    let mut value = json!({"error": error.message, "hint": error.hint});
    if let ErrorKind::Ambiguous { candidates } = &error.kind {
        value["candidates"] = json!(candidates);
    }
    CallToolResult::structured_error(value)
}
