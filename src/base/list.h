/* Linked lists whose links live in their items, with the names and meanings of BSD's <sys/queue.h>, which musl and
 * Windows lack. A LIST is zeroed when empty and grows at its head. A TAILQ needs TAILQ_INIT, and keeps its order. */
#pragma once

#include <stddef.h>

/* `from` is the pointer that leads to this item: the head's `first`, or the `next` of the item before. */
#define LIST_ENTRY(type) \
    struct { \
        struct type *next, **from; \
    }
#define LIST_HEAD(name, type) \
    struct name { \
        struct type *first; \
    }
#define LIST_FIRST(head) ((head)->first)
#define LIST_EMPTY(head) ((head)->first == NULL)
#define LIST_NEXT(item, link) ((item)->link.next)
#define LIST_FOREACH(item, head, link) for ((item) = (head)->first; (item); (item) = (item)->link.next)

#define LIST_INSERT_HEAD(head, item, link) \
    do { \
        (item)->link.next = (head)->first; \
        (item)->link.from = &(head)->first; \
        if ((head)->first) \
            (head)->first->link.from = &(item)->link.next; \
        (head)->first = (item); \
    } while (0)

#define LIST_REMOVE(item, link) \
    do { \
        if ((item)->link.next) \
            (item)->link.next->link.from = (item)->link.from; \
        *(item)->link.from = (item)->link.next; \
    } while (0)

#define TAILQ_ENTRY(type) \
    struct { \
        struct type *next, **from; \
    }
#define TAILQ_HEAD(name, type) \
    struct name { \
        struct type *first, **end; \
    }
#define TAILQ_HEAD_INITIALIZER(head) \
    { \
        NULL, &(head).first \
    }
#define TAILQ_INIT(head) ((head)->first = NULL, (head)->end = &(head)->first)
#define TAILQ_FIRST LIST_FIRST
#define TAILQ_EMPTY LIST_EMPTY
#define TAILQ_NEXT LIST_NEXT
#define TAILQ_FOREACH LIST_FOREACH

#define TAILQ_INSERT_TAIL(head, item, link) \
    do { \
        (item)->link.next = NULL; \
        (item)->link.from = (head)->end; \
        *(head)->end = (item); \
        (head)->end = &(item)->link.next; \
    } while (0)

#define TAILQ_REMOVE(head, item, link) \
    do { \
        if (!(item)->link.next) \
            (head)->end = (item)->link.from; \
        LIST_REMOVE(item, link); \
    } while (0)
