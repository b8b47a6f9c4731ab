FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build
# While they are listed, Prisma's CLI and TypeScript stay, as optional peers of its client: 250 MB.
RUN npm pkg delete devDependencies && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
WORKDIR /app
ENV NODE_ENV=production TURNLOG_DATA=/data
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN install -d -o node -g node -m 700 /data && ln -s /app/dist/apps/cli/src/main.js /usr/local/bin/turnlog
USER node
VOLUME /data
EXPOSE 3000
HEALTHCHECK --interval=5s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:3000/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["turnlog"]
CMD ["serve", "--host", "0.0.0.0"]
