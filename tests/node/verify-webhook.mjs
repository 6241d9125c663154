// Takes a secret and the headers, reads the body from standard input, and prints it if its signature holds.
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";

const [secret, headers] = process.argv.slice(2);
console.log(JSON.stringify(new Webhook(secret).verify(await text(process.stdin), JSON.parse(headers))));
