// Serves `site`, and `data.json` at /graphql, from the working directory. Changes stay in memory.
// Usage: node react_admin_server.cjs HOST PORT
const path = require("node:path");
const express = require("express");
const { jsonGraphqlExpress } = require("json-graphql-server/node");

const [host, port] = process.argv.slice(2);
express()
  .use("/graphql", jsonGraphqlExpress(require(path.resolve("data.json"))))
  .use(express.static("site"))
  .listen(Number(port), host);
