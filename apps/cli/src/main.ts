#!/usr/bin/env node
import { Command } from 'commander';
import { serveCommand } from './serve.js';

await new Command('turnlog').addCommand(serveCommand).parseAsync();
