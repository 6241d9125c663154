// Runs the MCP project's reference server. By itself it would listen on every interface, at a fixed port.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log(`http://127.0.0.1:${this.address().port}`));
};
await import("@modelcontextprotocol/server-everything/dist/transports/streamableHttp.js");
