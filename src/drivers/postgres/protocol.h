/* The bytes of PostgreSQL's protocol. A comment gives the name in its manual's "Message Formats" where ours differs. */
#pragma once

/* The types of our messages. */
enum {
    TB_PG_SEND_BIND = 'B',
    TB_PG_SEND_CLOSE = 'C',
    TB_PG_SEND_DESCRIBE = 'D',
    TB_PG_SEND_EXECUTE = 'E',
    TB_PG_SEND_FLUSH = 'H',
    TB_PG_SEND_PARSE = 'P',
    TB_PG_SEND_PASSWORD = 'p', /* also the responses of SASL and GSSAPI */
    TB_PG_SEND_QUERY = 'Q',
    TB_PG_SEND_SYNC = 'S',
};

/* What a Close or a Describe is about. */
#define TB_PG_ABOUT_PORTAL "P"
#define TB_PG_ABOUT_STATEMENT "S"

/* The types of the server's messages. */
enum {
    TB_PG_AUTHENTICATION = 'R',
    TB_PG_BOUND = '2',      /* BindComplete */
    TB_PG_CANCEL_KEY = 'K', /* BackendKeyData */
    TB_PG_CLOSED = '3',     /* CloseComplete */
    TB_PG_COLUMNS = 'T',    /* RowDescription */
    TB_PG_COMPLETE = 'C',   /* CommandComplete */
    TB_PG_COPY_BOTH = 'W',
    TB_PG_COPY_DATA = 'd',
    TB_PG_COPY_DONE = 'c',
    TB_PG_COPY_IN = 'G',
    TB_PG_COPY_OUT = 'H',
    TB_PG_EMPTY = 'I', /* EmptyQueryResponse */
    TB_PG_ERROR = 'E',
    TB_PG_NO_DATA = 'n',
    TB_PG_NOTICE = 'N',
    TB_PG_NOTIFICATION = 'A',
    TB_PG_OTHER_PROTOCOL = 'v', /* NegotiateProtocolVersion */
    TB_PG_PARSED = '1',         /* ParseComplete */
    TB_PG_READY = 'Z',          /* ReadyForQuery */
    TB_PG_ROW = 'D',            /* DataRow */
    TB_PG_SETTING = 'S',        /* ParameterStatus */
    TB_PG_SLOTS = 't',          /* ParameterDescription */
    TB_PG_SUSPENDED = 's',      /* PortalSuspended */
};

/* The status in TB_PG_READY when no transaction is open. */
enum { TB_PG_STATUS_IDLE = 'I' };

/* The fields of an error or a notice. */
enum {
    TB_PG_FIELD_DETAIL = 'D',
    TB_PG_FIELD_HINT = 'H',
    TB_PG_FIELD_MESSAGE = 'M',
    TB_PG_FIELD_SEVERITY = 'S',
    TB_PG_FIELD_SQLSTATE = 'C',
    TB_PG_FIELD_UNTRANSLATED_SEVERITY = 'V',
};
