mod echo;

use rmcp::ServiceExt;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let echo = echo::Echo::new();
    echo.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
