// The server draws every page. These modules keep it live and send what a person does.
import "./actions.js";
import "./batons.js";
import "./comments.js";
import "./dialogs.js";
import "./drawings.js";
import "./evidence.js";
import "./fields.js";
import "./hand.js";
import "./holding.js";
import "./keys.js";
import "./pictures.js";
import "./speech.js";
import "./times.js";
import "./unsent.js";
import "./wayfinding.js";
import { saveDrafts } from "./drafts.js";
import { listen } from "./live.js";
import { announceDrawn } from "./page.js";

announceDrawn();
saveDrafts();
listen();
