/* How ranks of one host get root info from nothing but a domain's name. Its root rank keeps a
 * socket of that name open until all have joined. The name is in Linux's abstract namespace, so a
 * crash leaves nothing behind; any user may reach it, so each side checks who the other is. */
#ifndef UNC_COMM_DOMAIN_H
#define UNC_COMM_DOMAIN_H

#include "comm/hub.h"

/* For the root rank: starts a hub. */
unc_status unc_domain_open(struct unc_root *root, const char *domain);

/* For the hub: gives the root info to a caller at the door, if that is this user. */
void unc_domain_answer(int door, const struct unc_root *root);

/* For the other ranks. */
unc_status unc_domain_ask(struct unc_root *root, const char *domain, int root_rank,
                          int64_t deadline);

#endif
