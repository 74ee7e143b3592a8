"""An MCP server on the Python SDK that is its own authorization server, and whose user agrees to everything.

Its argument is the address to listen on. Access tokens last a second, so that each run refreshes.
"""

import secrets
import sys
import time

from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.fastmcp import FastMCP
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken

REDIRECT = sys.argv[2]


class Provider:
    def __init__(self):
        self.issued = {}
        self.clients = {
            method: OAuthClientInformationFull(
                client_id=method, client_secret="s3cret", token_endpoint_auth_method=method, redirect_uris=[REDIRECT]
            )
            for method in ("client_secret_basic", "client_secret_post")
        }

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        code = secrets.token_hex()
        asked = params.model_dump(exclude={"state", "scopes"})
        self.issued[code] = AuthorizationCode(
            code=code, client_id=client.client_id, scopes=[], expires_at=time.time() + 600, **asked
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self.issued.get(code)

    async def load_refresh_token(self, client, token):
        return self.issued.get(token)

    async def load_access_token(self, token):
        return self.issued.get(token)

    async def exchange_authorization_code(self, client, code):
        return self.replace(client, code.code)

    async def exchange_refresh_token(self, client, token, scopes):
        return self.replace(client, token.token)

    async def revoke_token(self, token):
        del self.issued[token.token]

    def replace(self, client, spent):
        del self.issued[spent]
        access, refresh = secrets.token_hex(), secrets.token_hex()
        self.issued[access] = AccessToken(token=access, client_id=client.client_id, scopes=[])
        self.issued[refresh] = RefreshToken(token=refresh, client_id=client.client_id, scopes=[])
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=1)


host, port = sys.argv[1].split(":")
origin = "http://" + sys.argv[1]
settings = AuthSettings(
    issuer_url=origin,
    resource_server_url=origin + "/mcp",
    client_registration_options=ClientRegistrationOptions(enabled=True),
    revocation_options=RevocationOptions(enabled=True),
)
server = FastMCP("vendor", host=host, port=int(port), auth=settings, auth_server_provider=Provider(), log_level="ERROR")


@server.tool()
def read() -> str:
    """Reads."""
    return "read"


server.run("streamable-http")
