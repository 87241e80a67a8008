# Create the app from this manifest, then add an app-level token with the scope connections:write.
display_information:
  name: Relay
  description: Brings coding agents' questions to the people who own the code.
features:
  bot_user:
    display_name: Relay
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /relay
      description: Start a lane, or see what waits for you
      usage_hint: add PROMPT | hand | lanes | why FILE:LINE | decisions WORDS | rules | signoff A..B MEANING | web | help
      should_escape: true
oauth_config:
  scopes:
    bot:
      - chat:write # post and update cards
      - commands # /relay
      - channels:history # read replies
      - groups:history
      - im:history
      - im:write # direct messages
      - channels:read # find the channel and its members
      - groups:read
      - users:read # match owners to people
      - users:read.email
      - usergroups:read
      - files:write # pictures of forks
      - files:read # screenshots and voice clips
      - reactions:write # show that a reply was taken
settings:
  socket_mode_enabled: true
  token_rotation_enabled: false
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - message.channels
      - message.groups
      - message.im
      - app_home_opened
